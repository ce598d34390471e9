import { formatUtcDay } from '../base/clock.ts';
import type { Proposal } from '../domain/proposal.ts';
import type { Quote } from '../domain/quote.ts';
import type { Transaction } from '../domain/transaction.ts';
import type { LearningSummary } from '../learnings/listing.ts';
import type { Store } from '../learnings/store.ts';
import { truncateEnd } from '../text/truncate.ts';
import { formatSingleLine } from '../text/display.ts';
import { describeCheck } from '../triggers/checks/describe.ts';
import { describeReasonCode } from './reasons.ts';
import {
  formatUtcMinute,
  formatScore,
  describeSpeaker,
  getProposalText,
  formatSessionCount,
  describeOperation,
} from './format.ts';
import { describeScope, isLimitedScope, type LocationScope } from '../domain/location-scope.ts';

const MAX_LINE_CHARS = 160;

export function formatLearningSummary({ id, project, type, state, content, rival_wordings }: LearningSummary): string {
  const line = `${id}  ${formatSingleLine(project)}  ${type}${state === 'live' ? '' : `, ${state}`}  ${formatExcerpt(content)}`;
  return [line, ...formatConflicts(id, rival_wordings.map(formatExcerpt))].join('\n');
}

/** Lines printed after the current content of learning `id` when other machines have stored `conflictingContents`. */
export function formatConflicts(id: string, conflictingContents: readonly string[]): string[] {
  if (conflictingContents.length === 0) return [];
  return [
    ...conflictingContents.map((content) => `  also worded: ${formatSingleLine(content)}`),
    `  These wordings conflict. Choose one with \`dream edit ${formatSingleLine(id)} <text>\`.`,
  ];
}

export function formatLearningDetails(learning: LearningSummary, scope: LocationScope, enforcement?: string): string[] {
  const { id, project, type, state, source, confidence, effective_confidence, uses, contradictions } = learning;
  const optionalFields = {
    scope:
      isLimitedScope(scope) &&
      `delivered only ${describeScope(scope)}, until ${scope.branch ? 'the branch is merged or ' : ''}the mistake is seen elsewhere`,
    category: learning.category,
    tags: learning.tags.join(', '),
    trigger: learning.trigger && JSON.stringify(learning.trigger),
    mistake: learning.mistake && JSON.stringify(learning.mistake),
    guard: learning.guard && 'on',
    check: learning.check && JSON.stringify(learning.check),
    meaning: learning.check && describeCheck(learning.check),
    enforced: learning.check && (state === 'live' ? enforcement : `no, the learning is ${state}`),
    replaces: learning.supersedes.join(', '),
    'replaced by': learning.superseded_by,
  };
  return [
    formatSingleLine(learning.content),
    ...formatConflicts(id, learning.rival_wordings),
    '',
    formatField('id', `${id} (${state})`),
    formatField('project', project),
    formatField('type', `${type}, ${source}`),
    formatField(
      'confidence',
      `${confidence}, now ${effective_confidence}; confirmed ${uses}, doubted ${contradictions}`,
    ),
    formatField(
      'created',
      `${formatUtcDay(learning.created_at)}; last confirmed ${formatUtcDay(learning.last_verified)}`,
    ),
    ...Object.entries(optionalFields).flatMap(([name, value]) => (value ? [formatField(name, value)] : [])),
  ];
}

export function formatQuote(quote: Quote): string {
  const location = describeScope({
    package: quote.directory === '.' ? undefined : quote.directory,
    branch: quote.branch,
  });
  return `  ${formatUtcDay(quote.at)}  session ${formatSingleLine(`${quote.session} ${location}`.trim())}  ${describeSpeaker(quote)}: “${formatSingleLine(quote.text)}”`;
}

export function formatTransactionSummary(transaction: Transaction, store: Store): string {
  const { id, at, actor, body, decision, anomaly, effective_at } = transaction;
  const change = body?.changes[0];
  const learning = change?.after ?? change?.before;
  const subject = learning
    ? `${learning.id}  ${formatExcerpt(learning.content)}`
    : decision
      ? `proposal ${decision.proposal}: ${decision.fate}${decision.reason ? ` (${describeReasonCode(decision.reason)})` : ''}`
      : describeReasonCode(anomaly?.reason ?? '');
  const labels = [
    body === null && 'text forgotten',
    store.findInverse(transaction)
      ? 'undone'
      : store.isPendingActivation(transaction) && `dwells until ${formatUtcMinute(effective_at ?? '')}`,
  ].filter(Boolean);
  return `${formatUtcMinute(at)}  ${id}  ${actor === 'person' ? 'you' : 'night'} ${describeOperation(transaction)} ${subject}${labels.map((label) => ` [${label}]`).join('')}`.trimEnd();
}

/** The summary line, followed by the transaction's provenance, score and justification. */
export function formatTransactionDetails(transaction: Transaction, store: Store): string[] {
  const { run, batch, decision, producer, model, prompt_hash, body } = transaction;
  const provenance = Object.entries({ run, batch, proposal: decision?.proposal, producer, model, prompt: prompt_hash });
  const details = [
    provenance.flatMap(([name, value]) => (value ? [`${name} ${value}`] : [])).join(', '),
    decision?.eligibility && formatScore(decision.eligibility),
    body?.note && `because: ${body.note}`,
  ];
  return [
    formatTransactionSummary(transaction, store),
    ...details.flatMap((detail) => (detail ? [`    ${formatSingleLine(detail)}`] : [])),
  ];
}

export function formatProposal(proposal: Proposal, store: Store): string[] {
  const { id, kind, project, confidence, evidence, targets, lesson, justification } = proposal;
  const decision = store.getDecision(id);
  const sessionSuffix = evidence.length > 0 ? `, ${formatSessionCount(evidence)}` : '';
  const decisionSuffix = decision
    ? `; ${decision.fate}${decision.reason ? ` (${describeReasonCode(decision.reason)})` : ''}`
    : '';
  return [
    `${id}  ${kind} in ${formatSingleLine(project)}; confidence ${confidence}${sessionSuffix}${decisionSuffix}`,
    `  ${formatSingleLine(getProposalText(proposal, store))}`,
    ...(lesson
      ? targets.map((target) => `  was: ${formatSingleLine(store.getHead(target.id)?.content ?? target.id)}`)
      : []),
    ...(justification ? [`  because: ${formatSingleLine(justification)}`] : []),
  ];
}

function formatExcerpt(content: string): string {
  return formatSingleLine(truncateEnd(content, MAX_LINE_CHARS));
}

function formatField(name: string, value: string): string {
  return `${name.padEnd(12)}${formatSingleLine(value)}`;
}
