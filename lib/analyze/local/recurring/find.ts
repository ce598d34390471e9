import type { Activity } from '../../../domain/activity.ts';
import { type CallHistory, compareByTime } from '../call-history.ts';
import { type Finding, listGroups } from './finding.ts';
import { findBrokenLintRules } from './lint-rules.ts';
import { findRepeatedRefusals } from './refusals.ts';
import { findUnknownNames } from './unknown-names.ts';
import { findWrongPaths } from './wrong-paths.ts';

/** The recurring mistakes in `activity` that are not about the form of a shell command. `history` indexes its calls. */
export function listFindings(activity: readonly Activity[], history: CallHistory): Finding[] {
  return listGroups(activity.toSorted(compareByTime), ({ project }) => project).flatMap((rows) => {
    const calls = rows.filter((row) => row.kind === 'call');
    return [
      ...findBrokenLintRules(listGroups(calls, ({ session }) => session)),
      ...findWrongPaths(calls, history),
      ...findUnknownNames(calls),
      ...findRepeatedRefusals(listGroups(rows, ({ session }) => session)),
    ];
  });
}
