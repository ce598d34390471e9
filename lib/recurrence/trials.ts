import { createHashId } from '../base/hash.ts';
import type { Session } from '../domain/activity.ts';
import type { Config } from '../domain/config.ts';
import type { Delivery } from '../domain/delivery.ts';
import { isCheckEnforced } from '../domain/enforcement.ts';
import type { Learning } from '../domain/learning.ts';
import type { Measurement } from '../domain/recurrence.ts';
import { appliesToProject } from '../domain/scope.ts';
import { indexDeliveries, mapFirstDeliveryTimes } from '../evidence/deliveries.ts';
import type { Store } from '../learnings/store.ts';
import { isMeasurable } from './measurability.ts';

// A hint after a failure, or a guard's denial, reaches only sessions with the mistake, so it cannot be measured.
const EVENTS_BY_BASIS = { start: ['SessionStart', 'Exported'], prompt: ['UserPromptSubmit'] };

/** Counts can be continued only while these fields are unchanged. */
type ComparisonKey = Pick<Measurement, 'matchers' | 'since'>;

/** The sessions that this run must examine for one learning. */
export interface RecurrenceTrial extends Pick<Measurement, 'basis'>, ComparisonKey {
  learning: Learning;
  previous: Measurement | undefined;
  /** Unsettled sessions that received the learning. */
  exposed: Session[];
  /** Sessions before the first delivery, oldest first. Empty once the baseline is stored. */
  earlier: Session[];
  /** For the basis `check`: the time from which each session's opportunities are exposed. */
  exposureTimes: ReadonlyMap<string, string>;
}

export interface RecurrenceHistory {
  /** Oldest first. */
  sessions: readonly Session[];
  deliveries: readonly Delivery[];
  previous: readonly Measurement[];
}

/** Retired learnings are measured too, or the scorecard would have survivorship bias. */
export function planTrials(
  store: Store,
  { sessions, deliveries, previous }: RecurrenceHistory,
  config: Pick<Config, 'enforcement'>,
): RecurrenceTrial[] {
  const deliveriesById = indexDeliveries(deliveries);
  const previousByKey = new Map(
    previous.map((measurement) => [`${measurement.learning} ${measurement.basis}`, measurement]),
  );
  // An agent without hooks enforces nothing, and logs no delivery.
  const recipientIds = new Set(deliveries.map(({ session }) => session));
  const hookedAgents = new Set(sessions.filter(({ id }) => recipientIds.has(id)).map(({ agent }) => agent));
  return store
    .listVisible()
    .filter(isMeasurable)
    .flatMap((learning) => {
      const key = getComparisonKey(learning, store);
      const since = key.since ?? learning.created_at;
      const scopedSessions = sessions.filter(({ project }) => appliesToProject(learning.project, project));
      const learningDeliveries = deliveriesById.get(learning.id) ?? [];
      const bases = learning.check ? (['check'] as const) : (['start', 'prompt'] as const);
      return bases.flatMap((basis) => {
        const exposureTimes =
          basis !== 'check'
            ? mapWholeSessionExposure(scopedSessions, learningDeliveries, EVENTS_BY_BASIS[basis], since)
            : isCheckEnforced(learning, config)
              ? mapEnforcementExposure(
                  scopedSessions.filter(({ agent }) => hookedAgents.has(agent)),
                  since,
                  findRetirementTime(learning, store),
                )
              : mapFirstDeliveryTimes(learningDeliveries.filter(({ at }) => at >= since));
        const measurement = continueMeasurement(previousByKey.get(`${learning.id} ${basis}`), key);
        const exposedSessions = scopedSessions.filter(({ id }) => exposureTimes.has(id));
        const [firstExposureTime = ''] = exposedSessions.flatMap(({ id }) => exposureTimes.get(id) ?? []).sort();
        if (!measurement && exposedSessions.length === 0) return [];
        return {
          learning,
          basis,
          ...key,
          previous: measurement,
          exposed: exposedSessions.filter(({ started_at }) => started_at > (measurement?.settled.through ?? '')),
          earlier: measurement ? [] : scopedSessions.filter(({ started_at }) => started_at < firstExposureTime),
          exposureTimes,
        };
      });
    });
}

export function isCurrentMeasurement({ matchers, since }: Measurement, key: ComparisonKey): boolean {
  return matchers === key.matchers && since === key.since;
}

export function getComparisonKey(learning: Learning, store: Store): ComparisonKey {
  const { id, trigger, mistake, check } = learning;
  const getTreatment = (version: Learning): string =>
    JSON.stringify([
      version.content,
      version.guard,
      isCheckEnforced(version, { enforcement: 'escalate' }) && version.check,
    ]);
  const versions = store.listVersions(id).filter(({ transaction }) => !store.isPendingActivation(transaction));
  const change = versions.findLast((version, index) => {
    const before = versions[index - 1];
    return before && getTreatment(before.learning) !== getTreatment(version.learning);
  })?.transaction;
  return {
    matchers: check ? createHashId(check) : createHashId(trigger, mistake),
    ...(change && { since: change.effective_at ?? change.at }),
  };
}

/**
 * A new comparison keeps the baseline of one that was `working`. Against its own success, a learning could only fail
 * to improve.
 */
function continueMeasurement(previous: Measurement | undefined, key: ComparisonKey): Measurement | undefined {
  if (!previous || isCurrentMeasurement(previous, key)) return previous;
  if (previous.matchers !== key.matchers || previous.verdict !== 'working') return undefined;
  return { ...previous, settled: { sessions: 0, hits: 0, through: '' }, last_exposed_at: null };
}

// A resumed session that started before `since` may be the learning's origin.
function mapWholeSessionExposure(
  sessions: readonly Session[],
  deliveries: readonly Delivery[],
  events: readonly string[],
  since: string,
): Map<string, string> {
  const recipientIds = new Set(deliveries.filter(({ event }) => events.includes(event)).map(({ session }) => session));
  return new Map(
    sessions
      .filter(({ id, started_at }) => recipientIds.has(id) && started_at >= since)
      .map(({ id, started_at }) => [id, started_at]),
  );
}

function mapEnforcementExposure(
  sessions: readonly Session[],
  since: string,
  until: string | undefined,
): Map<string, string> {
  return new Map(
    sessions
      .filter(({ started_at, last_at }) => last_at >= since && (until === undefined || started_at < until))
      .map(({ id }) => [id, since]),
  );
}

function findRetirementTime({ id }: Learning, store: Store): string | undefined {
  const transaction = store.listVersions(id).find(({ learning }) => learning.status !== 'active')?.transaction;
  return transaction?.effective_at ?? transaction?.at;
}
