import type { Learning } from '../../domain/learning.ts';
import { getEvidenceScope, isLimitedScope, isWithinScope } from '../../domain/location-scope.ts';
import { type Draft, toProposalTarget } from '../../domain/proposal.ts';
import type { CallHistory } from './call-history.ts';
import { createFailureQuotes } from './learning-content.ts';

const CONFIDENCE = 8;

/** For each learning that is limited to a package or branch, a verify that quotes its failures elsewhere. */
export function createScopeDrafts(history: CallHistory, learnings: readonly Learning[]): Draft[] {
  return learnings.flatMap((learning): Draft[] => {
    const { project, mistake } = learning;
    const scope = getEvidenceScope(learning);
    if (!mistake || !isLimitedScope(scope)) return [];
    const failures = history
      .listFailures(mistake)
      .filter(({ call }) => call.project === project && !isWithinScope(call, scope));
    if (failures.length === 0) return [];
    return [
      {
        kind: 'verify',
        producer: 'local',
        project,
        targets: [toProposalTarget(learning)],
        lesson: null,
        confidence: CONFIDENCE,
        evidence: createFailureQuotes(failures),
        justification: 'The mistake was also made in another package or on another branch.',
        model: null,
        prompt_hash: null,
      },
    ];
  });
}
