import { getFileRevision } from '../base/read.ts';
import type { Config } from '../domain/config.ts';
import type { Context, StepContext } from '../domain/context.ts';
import { Exclusion } from './exclusion.ts';
import { getProjectsPath, readKnownDirectories, slugifyName } from './identity.ts';

type ExclusionContext = Pick<Context, 'config' | 'home' | 'userHome'>;

const exclusionCache = new WeakMap<Config, { revision: string; exclusion: Exclusion }>();

/** Whether this run may read the project's transcripts and analyze its evidence. */
export function isInScope(context: ExclusionContext & Pick<StepContext, 'slugs'>, project: string): boolean {
  return isSelected(context.slugs ?? context.config.scopes, project) && !isExcluded(context, project);
}

/** Whether `scopes` names the project. An empty list selects all. */
export function isSelected(scopes: readonly string[], project: string): boolean {
  return scopes.length === 0 || scopes.some((name) => name === project || slugifyName(name) === project);
}

/** Whether `item` quotes an excluded project, as a `_global` learning can. */
export function hasExcludedEvidence(
  context: ExclusionContext,
  item: { evidence: readonly { project: string }[] },
): boolean {
  return item.evidence.some(({ project }) => isExcluded(context, project));
}

function isExcluded({ config, home, userHome }: ExclusionContext, project: string): boolean {
  if (config.exclude_projects.length === 0) return false;
  const revision = getFileRevision(getProjectsPath(home));
  let cached = exclusionCache.get(config);
  if (cached?.revision !== revision) {
    cached = { revision, exclusion: new Exclusion(config.exclude_projects, readKnownDirectories(home), userHome) };
    exclusionCache.set(config, cached);
  }
  return cached.exclusion.hasProject(project);
}
