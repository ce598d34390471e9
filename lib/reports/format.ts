import type { Eligibility } from '../domain/decision.ts';
import type { Proposal } from '../domain/proposal.ts';
import { countSessions, type Quote } from '../domain/quote.ts';
import type { Transaction } from '../domain/transaction.ts';
import type { Store } from '../learnings/store.ts';
import { formatCount } from '../text/display.ts';

const OPERATION_LABELS: Record<Transaction['op'], string> = {
  add: 'learned',
  supersede: 'replaced',
  merge: 'merged',
  verify: 'confirmed',
  contradict: 'doubted',
  deprecate: 'retired',
  enforce: 'enforced',
  demote: 'stopped enforcing',
  edit: 'edited',
  import: 'imported',
  decide: 'decided',
  veto: 'vetoed',
  revert: 'reverted',
  restore: 'restored',
  forget: 'forgot',
  anomaly: 'anomaly',
  suspend: 'suspended integration',
  resume: 'resumed integration',
};

export function describeOperation({ op }: Transaction): string {
  return OPERATION_LABELS[op];
}

/** Formats the ISO 8601 `time` as `2027-01-04 03:30 UTC`. */
export function formatUtcMinute(time: string): string {
  return `${time.slice(0, 10)} ${time.slice(11, 16)} UTC`;
}

/** Returns the proposed content or, if there is none, the content of the first target. */
export function getProposalText({ lesson, targets }: Proposal, store: Store): string {
  return lesson?.content ?? store.getHead(targets[0]?.id ?? '')?.content ?? '(a learning that is gone)';
}

export function formatSessionCount(evidence: readonly Quote[]): string {
  return formatCount(countSessions(evidence), 'session');
}

export function describeSpeaker({ own_words, kind }: Quote): string {
  return own_words ? 'you' : kind === 'human_turn' ? 'pasted or picked' : kind.replaceAll('_', ' ');
}

export function formatScore({ basis, score, threshold, signals, weakest_signal }: Eligibility): string {
  const signalScores = Object.entries(signals).map(([name, value]) => `${name} ${value.toFixed(2)}`);
  const legacyFloorSuffix = basis === 'legacy_floor' ? ', admitted on confidence and sessions' : '';
  return `score ${score.toFixed(2)} against ${threshold}${legacyFloorSuffix} (${signalScores.join(', ')}; weakest: ${weakest_signal})`;
}
