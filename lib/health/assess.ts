import { getDaysSince } from '../base/clock.ts';
import { deduplicateBy } from '../base/collections.ts';
import type { Health } from '../domain/health.ts';
import { applyHealthAge } from '../domain/health-age.ts';
import { isEnforcementChange } from '../domain/proposal.ts';
import type { Run } from '../domain/run.ts';
import type { Transaction } from '../domain/transaction.ts';
import { getBreakerState } from '../learnings/breaker.ts';
import { truncateEnd } from '../text/truncate.ts';
import type { HealthInputs } from './inputs.ts';
import { findHealthProblems, listNightlyRuns, countTrailingDays } from './rules.ts';

const RECENT_DAYS = 7;
const MAX_RECENT_CHANGES = 50;
const MAX_CHANGE_CHARS = 120;

export function assessHealth(inputs: HealthInputs): Health {
  const { now, config, store, pending, spend, runs } = inputs;
  const nightlyRuns = listNightlyRuns(runs);
  const lastSuccess = nightlyRuns.findLast(isSuccessfulRun);
  const health: Health = {
    status: 'green',
    generated_at: now.toISOString(),
    last_success_at: lastSuccess ? (lastSuccess.ended_at ?? lastSuccess.started_at) : null,
    running: runs.some(({ state }) => state === 'running'),
    reasons: deduplicateBy(findHealthProblems(inputs), ({ code, message }) => `${code} ${message}`),
    mode: nightlyRuns.at(-1)?.offline ? 'active' : config.optimistic_integration.enabled,
    breaker: getBreakerState(store, config),
    pending_count: pending.length,
    oldest_pending: pending[0]?.created_at ?? null,
    spend_7d: spend.last_7d,
    spend_30d: spend.last_30d,
    budget_30d: config.module_budget_usd_30d,
    consecutive_red_nights: countTrailingDays(
      nightlyRuns,
      ({ state }) => state === 'failed' || state === 'interrupted',
    ),
    recent_changes: store
      .listEffectiveTransactions()
      .filter(({ actor, at }) => actor === 'auto' && getDaysSince(at, now) <= RECENT_DAYS)
      .flatMap(toRecentChange)
      .slice(-MAX_RECENT_CHANGES)
      .reverse(),
  };
  return applyHealthAge(health, now);
}

/** A run is successful if `mine` and `analyze` each succeeded or was skipped, as when no model is configured. */
function isSuccessfulRun({ steps }: Run): boolean {
  return ['mine', 'analyze'].every((name) => steps.some((step) => step.name === name && step.status !== 'failed'));
}

function toRecentChange({ op, at, body }: Transaction): Health['recent_changes'] {
  const learning = body?.changes[0]?.after;
  if (!learning || op === 'verify' || op === 'contradict' || isEnforcementChange(op)) return [];
  const { id, project, content } = learning;
  return [
    {
      at,
      change: op === 'deprecate' ? 'retired' : 'learned',
      id,
      project,
      content: truncateEnd(content, MAX_CHANGE_CHARS),
    },
  ];
}
