import type { Occurrence } from './evidence.ts';
import type { Learning } from './learning.ts';
import { GLOBAL_PROJECT } from './scope.ts';

/** The part of a project to which something is limited. An absent field sets no limit. */
export type LocationScope = Pick<Occurrence, 'package' | 'branch'>;

/** Branches that others are merged into. */
export const MAINLINE_BRANCHES = ['main', 'master', 'trunk', 'develop'];

/** The package and the branch that all of `locations` share. */
export function findCommonScope(locations: readonly LocationScope[]): LocationScope {
  const [outermost] = locations.map((location) => location.package ?? '').sort();
  const branch = locations[0]?.branch;
  const isShared = (scope: LocationScope): boolean => locations.every((location) => isWithinScope(location, scope));
  return {
    ...(outermost && isShared({ package: outermost }) && { package: outermost }),
    ...(branch && !MAINLINE_BRANCHES.includes(branch) && isShared({ branch }) && { branch }),
  };
}

/** Where the mistake of `learning` was seen. Rules that the user stated and `_global` learnings have no limit. */
export function getEvidenceScope({ project, source, type, mistake, evidence }: Learning): LocationScope {
  const isMistake = source !== 'user-stated' && (type === 'pitfall' || mistake !== null);
  return isMistake && project !== GLOBAL_PROJECT ? findCommonScope(evidence) : {};
}

export function isWithinScope(location: LocationScope, scope: LocationScope): boolean {
  return (
    (!scope.branch || location.branch === scope.branch) &&
    (!scope.package || `${location.package ?? ''}/`.startsWith(`${scope.package}/`))
  );
}

export function isLimitedScope(scope: LocationScope): boolean {
  return Boolean(scope.package || scope.branch);
}

/** For example `in packages/web, on the branch fix`. Empty if `scope` sets no limit. */
export function describeScope(scope: LocationScope): string {
  return [scope.package && `in ${scope.package}`, scope.branch && `on the branch ${scope.branch}`]
    .filter(Boolean)
    .join(', ');
}

/** Prefixes `content` with the limits of `scope`. */
export function qualifyContent(content: string, scope: LocationScope): string {
  return isLimitedScope(scope) ? `Seen only ${describeScope(scope)}: ${content}` : content;
}
