import { UTCDateMini } from '@date-fns/utc/date/mini';
import { differenceInCalendarDays } from 'date-fns/differenceInCalendarDays';
import type { EvalRecord } from '../domain/eval-record.ts';
import { toProposalTarget } from '../domain/proposal.ts';
import type { Store } from '../learnings/store.ts';
import { type GateInputs, hasPassed, findLastConclusiveEval, computeGate } from './gate.ts';

/** The reason for the `eval-refresh` step to skip the eval, or null if the eval is due. */
export function getRefreshSkipReason(inputs: GateInputs): 'results_fresh' | 'retry_later' | null {
  const { store, config, now } = inputs;
  const records = inputs.records.filter((record) => record.counts_for_gate);
  const minAgeDays = config.optimistic_integration.eval_refresh_min_age_days;
  // In calendar days, because the start time of the nightly run varies.
  const getAgeDays = ({ at }: EvalRecord): number => Math.abs(differenceInCalendarDays(new UTCDateMini(now), at));
  const conclusiveEval = findLastConclusiveEval(records);
  if (conclusiveEval && computeGate(inputs).gate === 'open' && getAgeDays(conclusiveEval) < minAgeDays)
    return 'results_fresh';

  // Exponential backoff (1, 2, 4… days), so that a failing eval does not exhaust the budget shared with analysis.
  const paidFailures = records
    .slice(records.findLastIndex(hasPassed) + 1)
    .filter(({ cost_usd, status }) => cost_usd > 0 || status === 'interrupted');
  const lastFailure = paidFailures.at(-1);
  if (!lastFailure || hasSuspectChanged(lastFailure, store)) return null;
  return getAgeDays(lastFailure) < Math.min(2 ** (paidFailures.length - 1), minAgeDays) ? 'retry_later' : null;
}

function hasSuspectChanged({ rows }: EvalRecord, store: Store): boolean {
  return rows
    .flatMap(({ regression }) => regression?.learnings ?? [])
    .some(({ id, content_hash }) => {
      const learning = store.getHead(id);
      return learning?.status !== 'active' || toProposalTarget(learning).content_hash !== content_hash;
    });
}
