import type { Check } from '../domain/check.ts';
import type { Learning } from '../domain/learning.ts';
import { type Draft, toProposalTarget } from '../domain/proposal.ts';

/**
 * Converts `draft`, which repeats `target`, to a supersede that only adds `check`. Returns null if `target` has a check
 * already, since a model words one check differently each time, or if it is another project's.
 */
export function attachCheck<T extends Pick<Draft, 'kind' | 'project' | 'targets' | 'lesson'>>(
  draft: T,
  target: Learning,
  check: Check | null | undefined,
): T | null {
  if (!check || target.check || target.status !== 'active' || target.project !== draft.project) return null;
  const { type, content, category, trigger, mistake } = target;
  const lesson = { type, content, category, trigger, mistake, check };
  return { ...draft, kind: 'supersede', targets: [toProposalTarget(target)], lesson };
}
