import { isDeepStrictEqual } from 'node:util';
import { listLastAudits } from '../audit/storage.ts';
import { formatUtcDay } from '../base/clock.ts';
import { DreamError } from '../base/errors.ts';
import type { AuditedRule } from '../domain/audit.ts';
import type { Check } from '../domain/check.ts';
import type { Context } from '../domain/context.ts';
import { type Draft, type Proposal, toProposalTarget } from '../domain/proposal.ts';
import { findByIdPrefix } from '../learnings/find-by-id.ts';
import { openStore } from '../learnings/store.ts';
import { finalizeDrafts } from '../proposals/finalize.ts';
import { filterPending, readProposals, saveProposals } from '../proposals/storage.ts';
import { formatCount } from '../text/display.ts';
import { describeCheck } from '../triggers/checks/describe.ts';

const RULE_CONFIDENCE = 9;

/** Proposes to enforce the check of a rule of the last audits. Only the user can apply it. Idempotent while it is pending. */
export function proposeEnforcement(context: Context, idPrefix: string): Proposal {
  const rules = listLastAudits(context).flatMap(({ project, rules }) => rules.map((rule) => ({ ...rule, project })));
  const rule = findByIdPrefix(rules, idPrefix, 'audited rule', 'dream audit --all');
  const { id, project, check, text, heading } = rule;
  if (!check)
    throw new DreamError('no_check', `Rule ${id} has no check to enforce.`, 'Write one with `dream add --check`.');
  const store = openStore(context);
  const pending = filterPending(readProposals(context.home), store);
  const hasCheck = (item: { check?: Check | undefined } | null): boolean => isDeepStrictEqual(item?.check, check);
  const earlierProposal = pending.find(
    (proposal) => proposal.producer === 'audit' && proposal.project === project && hasCheck(proposal.lesson),
  );
  if (earlierProposal) return earlierProposal;
  const learning = store
    .listHeads()
    .find((head) => head.status === 'active' && head.project === project && hasCheck(head));
  if (learning?.check_status?.state === 'manual')
    throw new DreamError(
      'already_known',
      `Learning ${learning.id} enforces rule ${id} already.`,
      `\`dream show ${learning.id}\` shows it.`,
    );

  // Each check of a passage gets its own learning, and their texts must differ.
  const isShared = rules.some((other) => other.id !== id && other.project === project && other.text === text);
  const content = [heading && `${heading}:`, text, isShared && describeCheck(check)].filter(Boolean).join(' ');
  const { type = 'preference', category = null, trigger = check.call, mistake = null } = learning ?? {};
  const draft: Draft = {
    kind: learning ? 'supersede' : 'add',
    producer: 'audit',
    project,
    targets: learning ? [toProposalTarget(learning)] : [],
    lesson: { type, content: learning?.content ?? content, category, trigger, mistake, check },
    confidence: RULE_CONFIDENCE,
    evidence: [],
    justification: describeRecord(rule),
    model: null,
    prompt_hash: null,
  };
  const now = context.now();
  const day = formatUtcDay(now);
  const { proposals, dropped } = finalizeDrafts([draft], {
    store,
    pending,
    runMetadata: { run: `audit-${day}`, day, now },
  });
  const [proposal] = saveProposals(context.home, proposals);
  if (proposal) return proposal;
  const reason = dropped[0]?.reason ?? 'already_decided';
  throw new DreamError(
    reason,
    `Rule ${id} was not proposed (${reason}).`,
    `To enforce it all the same, pass this to \`dream add --check\`: ${JSON.stringify(check)}`,
  );
}

function describeRecord({ file, counts }: AuditedRule): string {
  const record = counts ? `, which was broken in ${counts.broken} of ${formatCount(counts.applied, counts.unit)}` : '';
  return `You asked to enforce this rule of ${file}${record}.`;
}
