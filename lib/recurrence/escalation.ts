import { isDeepStrictEqual } from 'node:util';
import { formatUtcDay } from '../base/clock.ts';
import type { CheckLogEntry } from '../domain/check.ts';
import type { StepContext } from '../domain/context.ts';
import type { Delivery } from '../domain/delivery.ts';
import { isCheckEnforced } from '../domain/enforcement.ts';
import { type Draft, isEnforcementChange, type Proposal, toProposalTarget } from '../domain/proposal.ts';
import type { Quote } from '../domain/quote.ts';
import { GLOBAL_PROJECT } from '../domain/scope.ts';
import { readCheckLog } from '../evidence/check-log.ts';
import { describeReplay, type Opportunity } from '../evidence/check-replay.ts';
import { indexDeliveries, mapFirstDeliveryTimes, readDeliveries } from '../evidence/deliveries.ts';
import { openStore, type Store } from '../learnings/store.ts';
import { isInScope } from '../projects/scope.ts';
import { finalizeDrafts } from '../proposals/finalize.ts';
import { listRejections } from '../proposals/rejections.ts';
import { filterPending, readProposals, saveProposals } from '../proposals/storage.ts';
import { isEnforcementRejected } from './check-usage.ts';
import { createMeasuredDraft } from './drafts.ts';
import { type CheckedLearning, hasCheck, replayLearnings } from './replay-learnings.ts';

/** Demotion considers this many of a check's latest refusals and requests. */
const DEMOTION_WINDOW = 10;
const MIN_OVERRIDES = 3;

type EscalationContext = Pick<
  StepContext,
  'config' | 'home' | 'userHome' | 'slugs' | 'run' | 'day' | 'now' | 'isIncremental'
>;

/** A check that is not enforced. */
interface Candidate {
  learning: CheckedLearning;
  /** The time of the first delivery to each session. */
  deliveryTimes: Map<string, string>;
  /** The user's statements of the rule after its first delivery, or after its demotion. */
  restatements: Quote[];
}

/** Saves and returns the proposals to enforce and to demote the checks of live learnings. */
export function proposeEnforcementChanges(context: EscalationContext): Proposal[] {
  const { config, home, run, day } = context;
  if (config.enforcement === 'off') return [];
  const store = openStore(context);
  const checked = store.listLive(config).filter(hasCheck);
  if (checked.length === 0) return [];
  const previous = readProposals(home).filter(({ kind }) => isEnforcementChange(kind));
  const pending = filterPending(previous, store);
  const learnings = checked.filter(
    ({ id, project }) =>
      (project === GLOBAL_PROJECT || isInScope(context, project)) && store.listPendingTransactions(id).length === 0,
  );
  const enforced = learnings.filter((learning) => isCheckEnforced(learning, config));
  const notes = learnings.filter(
    (learning) =>
      !isCheckEnforced(learning, config) &&
      !pending.some(({ targets }) => isDeepStrictEqual(targets, [toProposalTarget(learning)])),
  );
  const logByLearning = Map.groupBy(enforced.length > 0 ? readCheckLog(home) : [], ({ learning }) => learning);
  const drafts = [
    ...enforced.flatMap((learning) => createDemotionDraft(learning, logByLearning.get(learning.id) ?? []) ?? []),
    ...createEnforcementDrafts(context, store, notes),
  ];
  const runMetadata = { run, day, now: context.now() };
  return saveProposals(home, finalizeDrafts(drafts, { store, pending, runMetadata }).proposals);
}

function createDemotionDraft(learning: CheckedLearning, log: readonly CheckLogEntry[]): Draft | null {
  const entries = log.filter(({ at, guard }) => !guard && at >= (learning.check_status?.since ?? ''));
  const interventions = entries.filter(({ action }) => action !== 'override').slice(-DEMOTION_WINDOW);
  const overrideCount = entries.filter(
    ({ action, at }) => action === 'override' && at >= (interventions[0]?.at ?? ''),
  ).length;
  if (overrideCount < MIN_OVERRIDES || 2 * overrideCount <= interventions.length) return null;
  const reason = `Its check was overridden ${overrideCount} of the last ${Math.max(overrideCount, interventions.length)} times that it acted.`;
  return createMeasuredDraft('demote', learning, reason);
}

function createEnforcementDrafts(
  { config, home, now, isIncremental }: EscalationContext,
  store: Store,
  notes: readonly CheckedLearning[],
): Draft[] {
  if (notes.length === 0) return [];
  const deliveriesByLearning = indexDeliveries(readDeliveries(home));
  const rejections = listRejections(store);
  const candidates = new Map(
    notes
      .filter((learning) => !isEnforcementRejected(learning, rejections))
      .map((learning) =>
        createCandidate(
          learning,
          listRuleIds(learning, store).flatMap((id) => deliveriesByLearning.get(id) ?? []),
        ),
      )
      .map((candidate) => [candidate.learning, candidate]),
  );
  const findReason = (learning: CheckedLearning, opportunities: readonly Opportunity[]): string | null => {
    const candidate = candidates.get(learning);
    return candidate ? findEnforcementReason(candidate, opportunities, config.enforcement === 'always') : null;
  };
  let selected = [...candidates.values()]
    .filter(
      ({ learning, deliveryTimes }) => findReason(learning, []) || (!learning.check_status && deliveryTimes.size > 0),
    )
    .map(({ learning }) => learning);
  // `dream learn` runs after each turn, so it reads the whole history only if the recent part gives a reason.
  if (isIncremental)
    selected = replayLearnings(home, selected, now(), { recentOnly: true })
      .filter(({ learning, opportunities }) => findReason(learning, opportunities))
      .map(({ learning }) => learning);
  return replayLearnings(home, selected, now()).flatMap(({ learning, opportunities, summary }) => {
    const reason = findReason(learning, opportunities);
    if (!reason) return [];
    const needsReview = !summary.is_sound || learning.check_status?.state === 'demoted';
    const suffix = summary.is_sound ? '' : ' That is too many to enforce it unasked.';
    return {
      ...createMeasuredDraft('enforce', learning, `${reason} ${describeReplay(summary)}${suffix}`),
      evidence: candidates.get(learning)?.restatements ?? [],
      ...(needsReview && { producer: 'replay_gate' as const }),
    };
  });
}

function createCandidate(learning: CheckedLearning, deliveries: readonly Delivery[]): Candidate {
  const deliveryTimes = mapFirstDeliveryTimes(deliveries);
  const since = learning.check_status?.since ?? [...deliveryTimes.values()].sort()[0];
  return {
    learning,
    deliveryTimes,
    restatements: learning.evidence.filter(({ own_words, at }) => own_words && since !== undefined && at > since),
  };
}

/** The id of `learning`, and those of its predecessors that stated the same rule. */
function listRuleIds(learning: CheckedLearning, store: Store): string[] {
  const predecessorIds = learning.supersedes.filter((id) => {
    const predecessor = store.getHead(id);
    return predecessor?.content === learning.content || isDeepStrictEqual(predecessor?.check, learning.check);
  });
  return [learning.id, ...predecessorIds];
}

/** Violations never enforce a demoted check again, so that it cannot alternate between the two states. */
function findEnforcementReason(
  { learning, deliveryTimes, restatements }: Candidate,
  opportunities: readonly Opportunity[],
  isAlwaysEnforced: boolean,
): string | null {
  const isDemoted = learning.check_status?.state === 'demoted';
  if (restatements.length > 0)
    return `You said it again after it was ${isDemoted ? 'made a note again' : 'delivered'}.`;
  if (isDemoted) return null;
  if (isAlwaysEnforced) return '`enforcement` is `always`.';
  const violation = opportunities.findLast(({ verdict, call }) => {
    const deliveryTime = deliveryTimes.get(call.session);
    return verdict === 'violated' && deliveryTime !== undefined && call.at >= deliveryTime;
  });
  return violation ? `A session that had received it violated it on ${formatUtcDay(violation.call.at)}.` : null;
}
