import { countBy } from '../base/collections.ts';
import { createBatchId } from '../domain/batch.ts';
import type { StepContext } from '../domain/context.ts';
import { isInScope } from '../projects/scope.ts';
import type { Decision } from '../domain/decision.ts';
import { createSkippedOutcome, createSuccessOutcome } from '../domain/outcome.ts';
import type { Proposal } from '../domain/proposal.ts';
import type { Outcome } from '../domain/run.ts';
import { GLOBAL_PROJECT } from '../domain/scope.ts';
import { integrateBatch } from './batch.ts';
import { readActivity } from '../evidence/activity.ts';
import { getBreakerState } from '../learnings/breaker.ts';
import { createMemoryWriter, runTransaction, type StoreWriter } from '../learnings/transact.ts';
import { filterPending, readProposals } from '../proposals/storage.ts';
import { logShadowDecisions, countShadowDecisions } from '../proposals/shadow-log.ts';
import { openStore } from '../learnings/store.ts';
import { createReplayGate } from '../triggers/replay.ts';

/** Runs the policy checks on the pending proposals that match `isSelected`. Only active mode applies them. */
export function integratePending(
  context: Pick<StepContext, 'isIncremental' | 'config' | 'home' | 'userHome' | 'slugs' | 'day' | 'now'>,
  isSelected: (proposal: Proposal) => boolean,
): Outcome {
  const { config, home } = context;
  const mode = config.optimistic_integration.enabled;
  if (mode === 'off') return createSkippedOutcome('mode_off');
  const store = openStore(context);
  const isProposalInScope = ({ project }: Proposal): boolean =>
    project === GLOBAL_PROJECT || isInScope(context, project);
  const pending = filterPending(readProposals(home), store).filter(isProposalInScope).filter(isSelected);
  if (mode === 'active' && getBreakerState(store, config).suspended) return createSkippedOutcome('breaker_suspended');
  if (pending.length === 0) return createSuccessOutcome();

  const batch = createBatchId(
    context.day,
    pending.map(({ id }) => id),
  );
  const replay = createReplayGate(readActivity(home, { recentOnly: context.isIncremental }), pending);
  // The user may have decided some of `pending` since it was read.
  const decidePending = (writer: StoreWriter): Decision[] =>
    integrateBatch(writer, filterPending(pending, writer.store), { config, batch, replay }).flatMap(
      ({ decision }) => decision ?? [],
    );

  if (mode === 'shadow') {
    const decisions = decidePending(createMemoryWriter(store.transactions, context.now()));
    logShadowDecisions(home, decisions, context.now());
    return createSuccessOutcome({ counts: { ...countShadowDecisions(decisions) } });
  }
  const decisions = runTransaction(context, decidePending);
  return createSuccessOutcome({
    counts: countBy(decisions, ({ fate, reason }) => (fate === 'applied' ? fate : `dropped.${reason}`)),
    batch,
  });
}
