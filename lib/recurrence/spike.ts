import { getDaysSince } from '../base/clock.ts';
import { sumValues } from '../base/collections.ts';
import { isEnforcementChange } from '../domain/proposal.ts';
import type { Measurement } from '../domain/recurrence.ts';
import type { Delivery } from '../domain/delivery.ts';
import type { Store } from '../learnings/store.ts';
import { listAffectedIds } from '../learnings/undo.ts';
import type { Observation } from './observe.ts';

const MONITORED_DAYS = 7;
const MIN_HIT_SESSIONS = 3;
const MIN_BASELINE_SESSIONS = 10;
// Low, because every recent batch is tested in every run, and a spike reverts the batch.
const SIGNIFICANCE_LEVEL = 0.001;

export interface MeasuredTrial {
  measurement: Measurement;
  observations: readonly Observation[];
}

/** Finds recent batches in whose sessions the combined rate of tracked mistakes rose significantly. */
export function findSpikingBatches(
  store: Store,
  measuredTrials: readonly MeasuredTrial[],
  deliveries: readonly Delivery[],
  now: Date,
): string[] {
  const recentTransactions = store
    .listEffectiveTransactions()
    .filter(
      ({ actor, op, at }) =>
        actor === 'auto' && op !== 'verify' && !isEnforcementChange(op) && getDaysSince(at, now) <= MONITORED_DAYS,
    );
  const trials = measuredTrials
    .filter(
      ({ measurement }) => measurement.basis !== 'prompt' && measurement.baseline.sessions >= MIN_BASELINE_SESSIONS,
    )
    .flatMap(({ measurement: { baseline }, observations }) =>
      // Laplace smoothing: a mistake that is absent from a short baseline can still be common.
      observations
        .filter(({ exposed }) => exposed)
        .map(({ session, violations }) => ({
          session: session.id,
          hit: violations > 0,
          rate: (baseline.hits + 1) / (baseline.sessions + 2),
        })),
    );
  return [...Map.groupBy(recentTransactions, ({ batch }) => batch ?? '')].flatMap(([batch, batchTransactions]) => {
    const affectedIds = new Set(batchTransactions.flatMap(listAffectedIds));
    const since = batchTransactions[0]?.at ?? '';
    const exposedSessions = new Set(
      deliveries
        .filter(
          ({ at, event, learnings }) =>
            event === 'SessionStart' && at >= since && learnings.some((id) => affectedIds.has(id)),
        )
        .map(({ session }) => session),
    );
    const exposures = trials.filter(({ session }) => exposedSessions.has(session));
    const hits = exposures.filter(({ hit }) => hit);
    const expectedHitCount = sumValues(exposures.map(({ rate }) => rate));
    const hasEnoughSessions = new Set(hits.map(({ session }) => session)).size >= MIN_HIT_SESSIONS;
    return hasEnoughSessions &&
      hits.length >= 2 * expectedHitCount &&
      computePoissonTail(hits.length, expectedHitCount) < SIGNIFICANCE_LEVEL
      ? [batch]
      : [];
  });
}

/** Returns P(X >= `count`) for a Poisson variable X with the given `mean`. */
function computePoissonTail(count: number, mean: number): number {
  let cumulative = 0;
  for (let k = 0, logTerm = -mean; k < count; k++, logTerm += Math.log(mean / k)) cumulative += Math.exp(logTerm);
  return 1 - cumulative;
}
