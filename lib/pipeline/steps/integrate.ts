import { addCount } from '../../base/collections.ts';
import type { StepContext } from '../../domain/context.ts';
import { createSkippedOutcome } from '../../domain/outcome.ts';
import { requiresReview } from '../../domain/proposal.ts';
import type { Outcome } from '../../domain/run.ts';
import { getCurrentGate, isGateBinding, revertBlamedBatches } from '../../evaluate/gate-state.ts';
import { integratePending } from '../../integrate/pending.ts';
import { proposeEnforcementChanges } from '../../recurrence/escalation.ts';

export function executeStep(context: StepContext): Outcome {
  if (context.dryRun) return createSkippedOutcome('dry_run');
  return checkEvalGate(context) ?? integrateProposals(context);
}

// Enforcement is decided second, because it depends on the learnings and restatements that were just integrated.
function integrateProposals(context: StepContext): Outcome {
  const outcome = integratePending(context, (proposal) => !requiresReview(proposal));
  const proposals = proposeEnforcementChanges(context);
  if (proposals.length === 0) return outcome;
  const automaticIds = new Set(proposals.filter((proposal) => !requiresReview(proposal)).map(({ id }) => id));
  const { counts } = integratePending(context, ({ id }) => automaticIds.has(id));
  for (const [key, count] of Object.entries(counts)) addCount(outcome.counts, key, count);
  for (const { kind } of proposals) addCount(outcome.counts, `proposed.${kind}`);
  return outcome;
}

function checkEvalGate(context: StepContext): Outcome | null {
  if (context.offline || !isGateBinding(context)) return null;
  const { gate, reason } = getCurrentGate(context);
  if (gate === 'open') return null;
  const revertNotes = revertBlamedBatches(context).map((batch) => `Reverted batch ${batch}.`);
  return createSkippedOutcome(`gate_${gate}`, { notes: [reason, ...revertNotes] });
}
