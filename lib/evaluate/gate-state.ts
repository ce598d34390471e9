import type { Context } from '../domain/context.ts';
import type { EvalGate } from '../domain/eval-record.ts';
import { type GateInputs, findLastConclusiveEval, computeGate } from './gate.ts';
import { readEvals } from './records.ts';
import { raiseAnomaly } from '../learnings/breaker.ts';
import { runTransaction } from '../learnings/transact.ts';
import { openStore } from '../learnings/store.ts';

export function loadGateInputs(context: Context): GateInputs {
  return { records: readEvals(context.home), store: openStore(context), config: context.config, now: context.now() };
}

/** The gate's state. `binding` is true if integration requires an open gate. */
export function getCurrentGate(context: Context): EvalGate & { binding: boolean } {
  return { ...computeGate(loadGateInputs(context)), binding: isGateBinding(context) };
}

export function isGateBinding({ config }: Pick<Context, 'config'>): boolean {
  const { enabled, eval_refresh_enabled } = config.optimistic_integration;
  return eval_refresh_enabled && enabled === 'active';
}

/** Reverts and returns the batches that the last conclusive eval blamed. Idempotent: later calls return no batch. */
export function revertBlamedBatches(context: Context): string[] {
  const conclusiveEval = findLastConclusiveEval(readEvals(context.home));
  const blamedBatches = new Set(conclusiveEval?.rows.flatMap(({ regression }) => regression?.batches ?? []));
  if (!conclusiveEval || blamedBatches.size === 0) return [];
  const anomaly = { key: `eval:${conclusiveEval.id}`, reason: 'eval_regression' as const, batches: [...blamedBatches] };
  return runTransaction(context, (writer) => raiseAnomaly(writer, anomaly, context.config)) ? anomaly.batches : [];
}
