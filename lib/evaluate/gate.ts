import { getDaysSince } from '../base/clock.ts';
import type { Config } from '../domain/config.ts';
import type { EvalRecord, EvalGate, EvalRow } from '../domain/eval-record.ts';
import type { Store } from '../learnings/store.ts';
import { formatCount } from '../text/display.ts';

export interface GateInputs {
  records: readonly EvalRecord[];
  store: Store;
  config: Config;
  now: Date;
}

/** The newest eval that completed, or that confirmed a regression or noise contamination. */
export function findLastConclusiveEval(records: readonly EvalRecord[]): EvalRecord | undefined {
  return records.findLast(
    (record) => record.counts_for_gate && (record.status === 'complete' || findHarmfulRow(record)),
  );
}

export function findLastPassedEval(records: readonly EvalRecord[]): EvalRecord | undefined {
  return records.findLast((record) => record.counts_for_gate && hasPassed(record));
}

export function hasPassed(record: EvalRecord): boolean {
  return (
    record.status === 'complete' && !findHarmfulRow(record) && record.rows.every(({ bucket }) => bucket !== 'error')
  );
}

/** A regression or noise contamination takes precedence: neither its age nor a later failed eval invalidates it. */
export function computeGate(inputs: GateInputs): EvalGate {
  const conclusiveEval = findLastConclusiveEval(inputs.records);
  const harmfulRow = conclusiveEval && findHarmfulRow(conclusiveEval);
  if (harmfulRow) return createClosedGate(harmfulRow, conclusiveEval);
  const gate = computeGateFromResults(conclusiveEval, inputs);
  const latestEval = inputs.records.findLast((record) => record.counts_for_gate && record.status !== 'interrupted');
  if (!latestEval?.failure) return gate;
  // An eval that was aborted by a cost cap before it spent anything does not invalidate the existing results.
  if (latestEval.status === 'budget_abort' && latestEval.cost_usd === 0 && gate.gate === 'open') return gate;
  return createPausedGate(
    latestEval.status,
    `${latestEval.failure.message.replace(/\.?$/, '.')} ${latestEval.failure.fix}`,
    latestEval,
  );
}

function computeGateFromResults(conclusiveEval: EvalRecord | undefined, { store, config, now }: GateInputs): EvalGate {
  if (!conclusiveEval) return createPausedGate('no_results', 'No complete suite has run yet. Run `dream eval`.');
  const { eval_freshness_days, max_unevaluated_writes } = config.optimistic_integration;
  if (Math.abs(getDaysSince(conclusiveEval.at, now)) > eval_freshness_days) {
    return createPausedGate(
      'results_stale',
      `The results are over ${formatCount(eval_freshness_days, 'day')} old. Run \`dream eval\`.`,
      conclusiveEval,
    );
  }
  const unevaluatedWrites = store
    .listEffectiveTransactions()
    .filter(({ actor, op, seq }) => actor === 'auto' && op !== 'verify' && seq > conclusiveEval.store_seq);
  if (unevaluatedWrites.length > max_unevaluated_writes) {
    const reason = `The results are older than ${formatCount(unevaluatedWrites.length, 'automatic change')}. Run \`dream eval\`.`;
    return createPausedGate('stale_own_writes', reason, conclusiveEval);
  }
  const unmeasuredRow = conclusiveEval.rows.find(({ bucket }) => bucket === 'error');
  if (unmeasuredRow)
    return createPausedGate(
      'unmeasured_rows',
      `Task ${unmeasuredRow.task} was not measured. ${unmeasuredRow.error}`,
      conclusiveEval,
    );
  return { gate: 'open', code: 'ok', reason: 'No regression was confirmed.', since: conclusiveEval.at };
}

function findHarmfulRow({ rows }: EvalRecord): EvalRow | undefined {
  return rows.find((row) => row.regression) ?? rows.find((row) => row.dreamed?.noise);
}

function createClosedGate({ task, regression, baseline, treatment }: EvalRow, { at: since }: EvalRecord): EvalGate {
  if (!regression) {
    const reason = `In task ${task}, the pipeline twice learned from transcripts that contain nothing to learn. Check instructions.md, map_model and reduce_model.`;
    return { gate: 'closed', code: 'noise_contamination', reason, since };
  }
  const { batches, learnings } = regression;
  const passCounts = `${baseline.passed} of ${baseline.runs} runs passed without learnings, ${treatment.passed} of ${treatment.runs} with them`;
  const deliveredSummary =
    learnings.length > 0 ? ` The failing runs had ${learnings.map(({ id }) => id).join(', ')}.` : '';
  const cause =
    batches.length > 0
      ? `It was traced to batch ${batches.join(', ')}.`
      : `No automatic batch explains it.${deliveredSummary}`;
  return { gate: 'closed', code: 'regression', reason: `Task ${task} regressed: ${passCounts}. ${cause}`, since };
}

function createPausedGate(code: string, reason: string, record?: EvalRecord): EvalGate {
  return { gate: 'paused', code, reason, since: record?.at ?? null };
}
