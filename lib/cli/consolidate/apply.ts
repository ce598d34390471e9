import type { Context } from '../../domain/context.ts';
import {
  type ApplyResult,
  applyConsolidation,
  type ProposalSelection,
  selectProposals,
} from '../../consolidate/apply.ts';
import { getConsolidationView } from '../../consolidate/view.ts';
import { resolveConsolidationId } from '../../consolidate/storage.ts';
import { formatCount } from '../../text/display.ts';
import { type CommonFlags, openCliContext, printResult } from '../command.ts';
import { promptForDecisions } from './prompt.ts';

export interface ApplyFlags extends CommonFlags {
  proposalIds?: string[];
  interactive?: boolean;
}

export async function runApplyCommand(idPrefix: string, flags: ApplyFlags): Promise<void> {
  const context = openCliContext(flags);
  // Resolved once: `latest` may refer to another consolidation by the time the prompts are answered.
  const id = resolveConsolidationId(context.home, idPrefix);
  const selection = flags.interactive
    ? await promptForSelection(context, id, flags.proposalIds)
    : { apply: flags.proposalIds };
  const result = applyConsolidation(context, id, selection);
  printResult(flags, result, () => formatApplyResult(result));
}

async function promptForSelection(
  context: Context,
  id: string,
  proposalIds: string[] | undefined,
): Promise<ProposalSelection> {
  const { proposals } = getConsolidationView(context, id);
  const selected = proposalIds ? selectProposals(proposals, proposalIds, id) : proposals;
  const openProposals = selected.filter(({ status }) => status === 'open');
  if (openProposals.length < selected.length) {
    console.error(`Skipping ${formatCount(selected.length - openProposals.length, 'decided or outdated proposal')}.`);
  }
  return (await promptForDecisions(openProposals)) ?? { apply: [] };
}

function formatApplyResult({ batch, applied, rejected, skipped }: ApplyResult): string[] {
  return [
    batch
      ? `Applied ${formatCount(applied.length, 'proposal')}. To undo: dream revert ${batch}`
      : 'Nothing was applied.',
    ...(rejected.length > 0
      ? [`Rejected ${formatCount(rejected.length, 'proposal')}, which will not come again.`]
      : []),
    ...(skipped.length > 0
      ? [`${formatCount(skipped.length, 'proposal was', 'proposals were')} applied, undone or rejected already.`]
      : []),
  ];
}
