import type { Check, CheckLogEntry } from '../domain/check.ts';
import type { Config } from '../domain/config.ts';
import { isCheckEnforced } from '../domain/enforcement.ts';
import type { Learning } from '../domain/learning.ts';
import type { Proposal } from '../domain/proposal.ts';
import type { Store } from '../learnings/store.ts';
import { findRejection, listRejections, type Rejection } from '../proposals/rejections.ts';
import { createMeasuredDraft } from './drafts.ts';

export interface CheckUsage {
  refusals: number;
  /** The times that the agent was asked to continue at the end of a turn. */
  requests: number;
  overrides: number;
}

export interface CheckRow extends Pick<Learning, 'id' | 'project' | 'content'>, CheckUsage {
  /** Null for a guard. */
  check: Check | null;
  /** `waiting` and `rejected` describe a proposal to enforce it. `inactive`: its learning is not live. */
  state: 'enforced' | 'guard' | 'note' | 'waiting' | 'rejected' | 'demoted' | 'off' | 'inactive';
}

export function countCheckUsage(log: readonly CheckLogEntry[]): CheckUsage {
  const countAction = (action: CheckLogEntry['action']): number =>
    log.filter((entry) => entry.action === action).length;
  return { refusals: countAction('refusal'), requests: countAction('request'), overrides: countAction('override') };
}

/** Whether the user rejected or reverted the enforcement of `learning`, and has not restated its rule since. */
export function isEnforcementRejected(learning: Learning, rejections: readonly Rejection[]): boolean {
  const draft = { ...createMeasuredDraft('enforce', learning, ''), evidence: learning.evidence };
  return findRejection(rejections, draft) !== undefined;
}

/** One row for each live check or guard, and for any other that occurs in `log`. The most active come first. */
export function buildCheckRows(
  store: Store,
  config: Config,
  log: readonly CheckLogEntry[],
  pending: readonly Proposal[],
): CheckRow[] {
  const logById = Map.groupBy(log, ({ learning }) => learning);
  const liveIds = new Set(store.listLive(config).map(({ id }) => id));
  const waitingIds = new Set(
    pending.flatMap(({ kind, targets }) => (kind === 'enforce' ? targets.map(({ id }) => id) : [])),
  );
  const rejections = listRejections(store);
  const getState = (learning: Learning): CheckRow['state'] => {
    if (!liveIds.has(learning.id)) return 'inactive';
    if (isCheckEnforced(learning, config)) return 'enforced';
    if (learning.trigger && (learning.guard || config.guard)) return 'guard';
    if (config.enforcement === 'off') return 'off';
    if (waitingIds.has(learning.id)) return 'waiting';
    if (learning.check_status?.state === 'demoted') return 'demoted';
    return isEnforcementRejected(learning, rejections) ? 'rejected' : 'note';
  };
  return store
    .listVisible()
    .filter(({ id, check, guard }) => logById.has(id) || (liveIds.has(id) && (check !== undefined || guard)))
    .map((learning) => {
      const { id, project, content, check = null } = learning;
      return { id, project, content, check, state: getState(learning), ...countCheckUsage(logById.get(id) ?? []) };
    })
    .sort((left, right) => right.refusals + right.requests - left.refusals - left.requests);
}
