import { countBy } from '../base/collections.ts';
import type { Config } from '../domain/config.ts';
import type { Proposal } from '../domain/proposal.ts';
import { countSessions } from '../domain/quote.ts';
import type { Store } from '../learnings/store.ts';
import { isUserStatement } from '../proposals/statements.ts';

// Two legitimate evictions often share a topic.
const MIN_ANOMALOUS_EVICTIONS = 3;
const MAX_LEARNINGS_PER_SESSION = 7;

/**
 * Returns one project's model-proposed evictions if they concentrate on one learning, tag or category, or cover most
 * of its learnings.
 */
export function findConcentratedEvictions(
  store: Store,
  proposals: readonly Proposal[],
  settings: Config['optimistic_integration'],
): Proposal[] {
  const evictions = proposals.filter(
    ({ kind, model }) => model !== null && (kind === 'contradict' || kind === 'deprecate'),
  );
  if (evictions.length < MIN_ANOMALOUS_EVICTIONS) return [];
  const maxFraction = settings.batch_anomaly_max_same_tag_fraction;
  const targets = evictions.flatMap((eviction) => eviction.targets.flatMap(({ id }) => store.getHead(id) ?? []));
  const topics = targets.flatMap(({ id, tags, category }) => [
    id,
    ...new Set([...tags, ...(category ? [category] : [])]),
  ]);
  const maxTopicCount = Math.max(0, ...Object.values(countBy(topics, (topic) => topic)));
  const activeLearnings = store
    .listHeads()
    .filter(({ project, status }) => project === evictions[0]?.project && status === 'active');
  const isConcentrated = maxTopicCount >= MIN_ANOMALOUS_EVICTIONS && maxTopicCount >= maxFraction * evictions.length;
  const isMassEviction =
    evictions.length > settings.max_eviction_absolute && evictions.length >= maxFraction * activeLearnings.length;
  return isConcentrated || isMassEviction ? evictions : [];
}

/** Finds a session that is the only evidence for more than `MAX_LEARNINGS_PER_SESSION` inferred `applied` proposals. */
export function findOvercitedSession(applied: readonly Proposal[]): string | undefined {
  const singleSessionProposals = applied.filter(
    (proposal) =>
      proposal.lesson &&
      proposal.producer !== 'consolidate' &&
      !isUserStatement(proposal, []) &&
      countSessions(proposal.evidence) === 1,
  );
  const proposalsBySession = Map.groupBy(singleSessionProposals, ({ evidence }) => evidence[0]?.session);
  return [...proposalsBySession].find(
    ([, sessionProposals]) => sessionProposals.length > MAX_LEARNINGS_PER_SESSION,
  )?.[0];
}
