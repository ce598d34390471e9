import { getDaysSince } from '../../base/clock.ts';
import type { Learning } from '../../domain/learning.ts';
import { isEnforcementChange } from '../../domain/proposal.ts';
import type { Store } from '../../learnings/store.ts';
import { escapeFrameText, formatQuote } from '../frame.ts';
import type { CheckNotice } from '../recall-index.ts';

const NOTICE_DAYS = 14;
const MAX_QUOTE_CHARS = 160;

/** The notice for a recent automatic change that gave the check of `learning` its status, if there is one. */
export function createCheckNotice(
  { id, content, check_status }: Learning,
  store: Store,
  now: Date,
): CheckNotice | undefined {
  if (!check_status || check_status.state === 'manual') return undefined;
  const transaction = store
    .listVersions(id)
    .findLast((version) => isEnforcementChange(version.transaction.op))?.transaction;
  if (transaction?.actor !== 'auto' || getDaysSince(transaction.at, now) > NOTICE_DAYS) return undefined;
  const action = transaction.op === 'enforce' ? 'now enforces' : 'stopped enforcing, after repeated overrides';
  return {
    key: `check:${transaction.id}`,
    message: `Dreaming ${action}: ${formatQuote(content, MAX_QUOTE_CHARS)} To undo: \`dream revert ${escapeFrameText(transaction.id)}\``,
  };
}
