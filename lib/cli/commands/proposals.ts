import type { Command } from 'commander';
import { formatProposal, formatQuote } from '../../reports/listings.ts';
import { getDecisionStatus } from '../../proposals/decisions.ts';
import { filterPending, readProposals } from '../../proposals/storage.ts';
import { replayProposals } from '../../recurrence/replay-learnings.ts';
import { formatProposedCheck } from '../../reports/check-report.ts';
import { openStore } from '../../learnings/store.ts';
import { type CommonFlags, openCliContext, defineCommand, printResult } from '../command.ts';
import { addProjectFlag } from '../project-flag.ts';

const MAX_PRINTED_QUOTES = 3;

export function registerCommand(program: Command): void {
  const command = defineCommand(program, {
    usage: 'proposals',
    summary: 'List the pending proposals',
    example: 'dream proposals --all',
  }).option('--all', 'include decided proposals, with their status');
  addProjectFlag(command, 'filter', "only this project's").action(
    (flags: CommonFlags & { all?: boolean; project?: string }) => {
      const context = openCliContext(flags);
      const store = openStore(context);
      const proposals = readProposals(context.home);
      const pending = new Set(filterPending(proposals, store));
      const rows = (flags.all ? proposals : [...pending])
        .filter(({ project }) => !flags.project || project === flags.project)
        .map((proposal) => {
          const decision = store.getDecision(proposal.id);
          const status = getDecisionStatus(store, proposal.id) ?? (pending.has(proposal) ? 'pending' : 'replaced');
          return { ...proposal, status, reason: decision?.reason ?? null };
        });
      const replays = replayProposals(
        context.home,
        rows.filter(({ status }) => status === 'pending'),
        store,
      );
      const results = rows.map((row) => ({ ...row, replay: replays.get(row.id) }));
      printResult(flags, results, () => [
        ...results.flatMap((row) => [
          ...formatProposal(row, store),
          ...formatProposedCheck(row.replay, row.justification).map((line) => `  ${line}`),
          ...row.evidence.slice(-MAX_PRINTED_QUOTES).map(formatQuote),
          '',
        ]),
        rows.length > 0 ? 'Decide with `dream apply <id>` or `dream reject <id>`.' : 'No proposals wait.',
      ]);
    },
  );
}
