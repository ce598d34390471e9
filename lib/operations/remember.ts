import { createTeamEntryReader } from '../agents/team-entries.ts';
import { isTeamDuplicate } from '../analyze/team-duplicates.ts';
import { finalizeDrafts } from '../proposals/finalize.ts';
import { formatUtcDay } from '../base/clock.ts';
import { DreamError } from '../base/errors.ts';
import type { Context } from '../domain/context.ts';
import type { Draft, LearningContent, Proposal } from '../domain/proposal.ts';
import { filterPending, readProposals, saveProposals } from '../proposals/storage.ts';
import { openStore } from '../learnings/store.ts';

// An agent in a loop must not flood the proposals that a user has to review.
const MAX_PROPOSALS_PER_DAY = 20;
const SUGGESTION_CONFIDENCE = 6;

export interface Suggestion extends Pick<LearningContent, 'content' | 'type'> {
  project: string;
  reason: string;
}

/**
 * Saves an agent's suggestion as a proposal, or returns the reason for which it was dropped. It has no evidence:
 * an agent's claim is neither a user statement nor session evidence, so it never passes the policy checks alone.
 */
export function submitSuggestion(context: Context, { project, content, type, reason }: Suggestion): Proposal | string {
  const now = context.now();
  const day = formatUtcDay(now);
  const storedProposals = readProposals(context.home);
  if (
    storedProposals.filter((proposal) => proposal.producer === 'mcp' && proposal.day === day).length >=
    MAX_PROPOSALS_PER_DAY
  ) {
    throw new DreamError(
      'too_many',
      `The limit of ${MAX_PROPOSALS_PER_DAY} suggestions per day was reached on ${day}.`,
      'Try again tomorrow.',
    );
  }
  const draft: Draft = {
    kind: 'add',
    producer: 'mcp',
    project,
    targets: [],
    lesson: { type, content, category: null, trigger: null, mistake: null },
    confidence: SUGGESTION_CONFIDENCE,
    evidence: [],
    justification: reason,
    model: null,
    prompt_hash: null,
  };
  const store = openStore(context);
  const runMetadata = { run: `mcp-${day}`, day, now };
  const { proposals, dropped } = finalizeDrafts([draft], {
    store,
    pending: filterPending(storedProposals, store),
    runMetadata,
  });
  if (proposals.some((proposal) => isTeamDuplicate(proposal, createTeamEntryReader(context, store))))
    return 'exported_by_teammate';
  return saveProposals(context.home, proposals)[0] ?? dropped[0]?.reason ?? 'already_proposed';
}
