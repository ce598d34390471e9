import type { Learning } from '../../domain/learning.ts';
import { getEvidenceScope, isLimitedScope } from '../../domain/location-scope.ts';
import { appliesToProject } from '../../domain/scope.ts';
import type { CallHistory } from './call-history.ts';
import { explainsFailure } from './cause.ts';
import type { CommandFailure } from './diagnose.ts';
import { isProjectFix } from './global-scope.ts';
import { HistoryCache } from './history-cache.ts';
import { parseDescription } from './learning-content.ts';
import { isResolved } from './resolution.ts';

const resolutionsByLearningId = new HistoryCache<string, boolean>();

/** Why `history` shows that the pitfall `learning` should end, or null. `liveLearnings` are ordered oldest first. */
export function findRetirementReason(
  learning: Learning,
  liveLearnings: readonly Learning[],
  history: CallHistory,
): string | null {
  const failures = listLearningFailures(learning, history);
  const [failure] = failures;
  if (!failure) {
    const citesGuardRefusal = learning.evidence.some(({ record }) => history.isGuardRefusal(record));
    return citesGuardRefusal ? "It was learned from refusals by Dreaming's own guard." : null;
  }
  const computeResolution = (): boolean => isResolved({ project: learning.project, failures }, history);
  const version = JSON.stringify([learning.mistake, learning.project, failure.call.record, failures.length]);
  if (resolutionsByLearningId.getOrCompute(history, learning.id, version, computeResolution))
    return 'The command that failed has since worked in several sessions.';
  const olderLearnings = liveLearnings.slice(0, Math.max(0, liveLearnings.indexOf(learning)));
  const original = liveLearnings.find((other) => {
    if (!appliesToProject(other.project, learning.project)) return false;
    const takesPrecedence = other.project === learning.project ? olderLearnings.includes(other) : !hasOwnFix(learning);
    return takesPrecedence && coversFailure(other, failure, history) && !isLimitedScope(getEvidenceScope(other));
  });
  return original ? `Learning ${original.id} covers the same cause.` : null;
}

/** The failures of the mistake of `learning`, in the projects that receive it. */
export function listLearningFailures({ mistake, project }: Learning, history: CallHistory): readonly CommandFailure[] {
  return mistake ? history.listFailures(mistake, project) : [];
}

/** Whether `learning` applies to the project of `failure` and describes its cause. */
export function coversFailure({ mistake, project }: Learning, failure: CommandFailure, history: CallHistory): boolean {
  const knownFailure = mistake && appliesToProject(project, failure.call.project) && history.listFailures(mistake)[0];
  return knownFailure ? explainsFailure(knownFailure, failure) : false;
}

function hasOwnFix({ content }: Learning): boolean {
  return isProjectFix(parseDescription(content)?.worked ?? '');
}
