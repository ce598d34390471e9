import { addCount, countBy } from '../base/collections.ts';
import { createHashId } from '../base/hash.ts';
import type { HomePaths } from '../base/paths.ts';
import { getConfirmedTime } from '../journal/clock-readings.ts';
import type { StepContext } from '../domain/context.ts';
import { createSkippedOutcome, createSuccessOutcome } from '../domain/outcome.ts';
import type { RunMetadata } from '../domain/proposal.ts';
import type { Measurement } from '../domain/recurrence.ts';
import type { Outcome } from '../domain/run.ts';
import { readSessions } from '../evidence/activity.ts';
import { readDeliveries } from '../evidence/deliveries.ts';
import { raiseAnomaly } from '../learnings/breaker.ts';
import { openStore, type Store } from '../learnings/store.ts';
import { runTransaction } from '../learnings/transact.ts';
import { type FinalizeResult, finalizeDrafts } from '../proposals/finalize.ts';
import { filterPending, readProposals, saveProposals } from '../proposals/storage.ts';
import { createVerdictDraft } from './drafts.ts';
import { hasCountableMistake } from './measurability.ts';
import { measureRecurrence } from './measure.ts';
import { indexMeasurements, readMeasurements, saveMeasurements } from './measurements.ts';
import { observeTrials } from './observe.ts';
import { findSpikingBatches } from './spike.ts';
import { planTrials } from './trials.ts';

/** Measures every delivered learning. Calls `integrateProposals` if the verdicts produce any proposal. */
export function runRecurrence(
  context: Pick<StepContext, 'config' | 'home' | 'run' | 'day' | 'dryRun' | 'now'>,
  integrateProposals: () => Outcome,
): Outcome {
  if (context.dryRun) return createSkippedOutcome('dry_run');
  const { home, run, day } = context;
  const now = context.now();
  const deliveries = readDeliveries(home);
  const previous = readMeasurements(home);
  if (deliveries.length === 0 && previous.length === 0) return createSkippedOutcome('nothing_delivered');

  const store = openStore(context);
  const trials = planTrials(store, { sessions: readSessions(home), deliveries, previous }, context.config);
  // A settled session is never counted again, so settlement uses the confirmed time instead of `now`.
  const confirmedTime = getConfirmedTime(home, now);
  const measuredTrials = [...observeTrials(home, trials, now)].map(([trial, observations]) => ({
    measurement: measureRecurrence(trial, observations, confirmedTime),
    observations,
  }));
  const measurements = measuredTrials.map(({ measurement }) => measurement);
  saveMeasurements(home, measurements);

  const spikes = raiseSpikeAnomaly(context, findSpikingBatches(store, measuredTrials, deliveries, now));
  const activeMeasurements = [...indexMeasurements(measurements).values()].filter((measurement) => {
    const learning = store.getHead(measurement.learning);
    return learning?.status === 'active' && hasCountableMistake(learning, measurement);
  });
  const { proposals, dropped } = finalizeVerdicts(home, store, activeMeasurements, { run, day, now });
  saveProposals(home, proposals);
  const counts = {
    ...countBy(activeMeasurements, ({ verdict }) => verdict.replaceAll(' ', '_')),
    spikes,
    ...(proposals.length > 0 && integrateProposals().counts),
  };
  for (const { reason } of dropped) addCount(counts, `dropped.${reason}`);
  return createSuccessOutcome({ counts });
}

/** Returns the number of new anomalies, 0 or 1. */
function raiseSpikeAnomaly(context: Pick<StepContext, 'config' | 'home' | 'now'>, batches: readonly string[]): number {
  if (batches.length === 0 || context.config.optimistic_integration.enabled !== 'active') return 0;
  // Batches that are delivered together spike together, so they share one anomaly.
  const anomaly = {
    key: createHashId('recurrence_spike', batches[0]),
    reason: 'recurrence_spike' as const,
    batches: [...batches],
  };
  return Number(runTransaction(context, (writer) => raiseAnomaly(writer, anomaly, context.config)));
}

function finalizeVerdicts(
  home: HomePaths,
  store: Store,
  measurements: readonly Measurement[],
  runMetadata: RunMetadata,
): FinalizeResult {
  const previousProposals = readProposals(home).filter(({ producer }) => producer === 'recurrence');
  const drafts = measurements.flatMap((measurement) => {
    const learning = store.getHead(measurement.learning);
    return (learning && createVerdictDraft(learning, measurement, previousProposals, store, runMetadata.now)) ?? [];
  });
  return finalizeDrafts(drafts, { store, pending: filterPending(previousProposals, store), runMetadata });
}
