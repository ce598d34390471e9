import { createPrefilter } from '../analyze/map-reduce/prefilter.ts';
import { formatUtcDay, getHoursSince } from '../base/clock.ts';
import { createBatchId } from '../domain/batch.ts';
import type { Context } from '../domain/context.ts';
import type { Proposal } from '../domain/proposal.ts';
import { recordNegativeDecision } from '../proposals/decisions.ts';
import { runTransaction } from '../learnings/transact.ts';
import { readProjectRules } from '../analyze/project-rules.ts';
import { filterPending, readProposals } from '../proposals/storage.ts';
import { openStore } from '../learnings/store.ts';
import { compileMatcher, validateMatcher } from '../triggers/matcher.ts';

export interface BacklogEntry {
  proposal: Proposal;
  reason: 'already_encoded' | 'trigger_invalid' | 'trigger_unverified' | 'expired';
}

export interface Backlog {
  entries: BacklogEntry[];
  /** The number of pending proposals that are newer than `olderThanHours`. */
  remainingCount: number;
}

/** Selects the pending proposals that are imported or at least `olderThanHours` old. */
export function planBacklog(context: Context, olderThanHours: number): Backlog {
  const pending = filterPending(readProposals(context.home), openStore(context));
  const staleProposals = pending.filter(
    ({ producer, created_at }) => producer === 'import' || getHoursSince(created_at, context.now()) >= olderThanHours,
  );
  const entries = [...Map.groupBy(staleProposals, ({ project }) => project)].flatMap(([project, proposals]) => {
    const prefilter = createPrefilter(readProjectRules(context, project), context.config.prefilter_threshold);
    return proposals.map((proposal): BacklogEntry => {
      const isKnown = proposal.lesson && prefilter(proposal.lesson.content, []).verdict === 'known';
      return { proposal, reason: isKnown ? 'already_encoded' : (validateProposalTrigger(proposal) ?? 'expired') };
    });
  });
  return { entries, remainingCount: pending.length - staleProposals.length };
}

export function closeBacklog(context: Pick<Context, 'home' | 'now'>, { entries }: Backlog): void {
  runTransaction(context, (writer) => {
    const batch = createBatchId(
      formatUtcDay(writer.now),
      entries.map(({ proposal }) => proposal.id),
    );
    for (const { proposal, reason } of entries) {
      if (!writer.store.getDecision(proposal.id))
        recordNegativeDecision(writer, proposal, { fate: 'discarded', reason }, { actor: 'person', batch });
    }
  });
}

// Other producers validated their triggers against the complete evidence, of which the quotes are a subset.
function validateProposalTrigger({ lesson, evidence, producer }: Proposal): BacklogEntry['reason'] | null {
  if (!lesson?.trigger || producer !== 'import') return null;
  if (validateMatcher(lesson.trigger)) return 'trigger_invalid';
  const matchesTrigger = compileMatcher(lesson.trigger);
  return evidence.some(({ text }) => matchesTrigger(text)) ? null : 'trigger_unverified';
}
