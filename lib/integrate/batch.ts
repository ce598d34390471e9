import { addHours } from 'date-fns/addHours';
import { getDaysSince } from '../base/clock.ts';
import { createHashId } from '../base/hash.ts';
import { getBatchDay } from '../domain/batch.ts';
import { isEnforcementChange, type Proposal } from '../domain/proposal.ts';
import { compareByPriority } from '../proposals/retries.ts';
import type { Anomaly, Transaction } from '../domain/transaction.ts';
import { applyProposal } from '../proposals/applier.ts';
import { raiseAnomaly } from '../learnings/breaker.ts';
import { type NegativeDecision, recordNegativeDecision } from '../proposals/decisions.ts';
import type { StoreWriter } from '../learnings/transact.ts';
import { listRejections } from '../proposals/rejections.ts';
import { findConcentratedEvictions, findOvercitedSession } from './anomalies.ts';
import { ChangeQuota } from '../proposals/caps.ts';
import { resolveProposalScope } from './promotion.ts';
import { type IntegrationPolicy, checkProposal } from './policy.ts';
import { isUserStatement } from '../proposals/statements.ts';

export interface BatchOptions extends Omit<IntegrationPolicy, 'rejections'> {
  /** From `createBatchId`. */
  batch: string;
}

/** Decides `proposals` in priority order, and returns the transaction that records each decision. */
export function integrateBatch(
  writer: StoreWriter,
  proposals: readonly Proposal[],
  options: BatchOptions,
): Transaction[] {
  const policy = { ...options, rejections: listRejections(writer.store) };
  const ranked = proposals.map((proposal) => resolveProposalScope(proposal, options.config)).sort(compareByPriority);
  return [...Map.groupBy(ranked, (proposal) => proposal.project)].flatMap(([project, projectProposals]) =>
    integrateProject(writer, project, projectProposals, policy),
  );
}

function integrateProject(
  writer: StoreWriter,
  project: string,
  proposals: Proposal[],
  policy: IntegrationPolicy & BatchOptions,
): Transaction[] {
  const { store, now } = writer;
  const { config, batch } = policy;
  const settings = config.optimistic_integration;
  const quota = new ChangeQuota(store, project, getBatchDay(batch), settings);
  const withheld = new Set(findConcentratedEvictions(store, proposals, settings));

  const transactions = proposals.map((proposal) => {
    const recordDenial = (denial: NegativeDecision): Transaction =>
      recordNegativeDecision(writer, proposal, denial, { actor: 'auto', batch });
    if (withheld.has(proposal)) return recordDenial({ fate: 'discarded', reason: 'batch_anomaly' });
    const targets = proposal.targets.flatMap(({ id }) => store.getHead(id) ?? []);
    const { denial, eligibility } = checkProposal(writer, proposal, targets, policy);
    if (denial) return recordDenial(denial);
    const isStated = isUserStatement(proposal, targets);
    const violation = quota.consumeProposal(proposal, targets, now);
    if (violation) return recordDenial({ fate: 'deferred', reason: violation, eligibility });
    const dwellHours = isStated ? settings.stated_dwell_hours : settings.dwell_hours;
    // The activation delay is for reviewing new text.
    const isImmediate = proposal.kind === 'verify' || isEnforcementChange(proposal.kind) || dwellHours === 0;
    const effectiveAt = isImmediate ? undefined : addHours(now, dwellHours).toISOString();
    return applyProposal(writer, proposal, { actor: 'auto', batch, effectiveAt, eligibility });
  });

  // These anomalies list no `batches`: the proposals were withheld, or the signal is too weak to justify a revert.
  const raiseProjectAnomaly = (reason: Anomaly['reason'], discriminator: unknown): boolean =>
    raiseAnomaly(writer, { key: createHashId(reason, discriminator), reason, batches: [] }, config, project);
  if (withheld.size > 0)
    raiseProjectAnomaly(
      'batch_eviction_concentration',
      [...withheld].map(({ id }) => id),
    );
  const session = findOvercitedSession(proposals.filter(({ id }) => store.getDecision(id)?.fate === 'applied'));
  if (session) raiseProjectAnomaly('session_citation_concentration', session);
  // A first run's backlog exceeds the rate on consecutive days and in each large project. That counts as one anomaly.
  const hasRecentRateAnomaly = store.transactions.some(
    ({ anomaly, at }) =>
      anomaly?.reason === 'rolling_add_rate_exceeded' &&
      getDaysSince(at, now) < settings.rolling_add_rate_window_nights,
  );
  if (!hasRecentRateAnomaly && transactions.some(({ decision }) => decision?.reason === 'rolling_add_rate_exceeded')) {
    raiseProjectAnomaly('rolling_add_rate_exceeded', [project, batch]);
  }
  return transactions;
}
