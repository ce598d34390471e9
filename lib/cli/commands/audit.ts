import { statSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { resolveUserPath } from '../../base/environment.ts';
import { DreamError } from '../../base/errors.ts';
import type { AuditEstimate } from '../../domain/audit.ts';
import { resolveRealPath } from '../../projects/repository.ts';
import { formatSingleLine, formatUsd } from '../../text/display.ts';
import { type CommonFlags, defineCommand, openCliContext, printResult, showProgress } from '../command.ts';
import { addProjectsRootFlag, getTerminalOptions, openHistoryContext } from '../history-report.ts';

interface AuditFlags extends CommonFlags {
  all?: boolean;
  yes?: boolean;
  dryRun?: boolean;
  recompile?: boolean;
  enforce?: string;
}

export function registerCommand(program: Command): void {
  const command = defineCommand(program, {
    usage: 'audit [directory]',
    summary:
      'Show which rules of your CLAUDE.md and AGENTS.md the agent breaks. Needs a model, and shows the price first',
    example: 'dream audit --dry-run',
  });
  addProjectsRootFlag(command)
    .option('--all', 'show every rule, not just five of each kind')
    .option('--dry-run', 'show the price, and send and write nothing')
    .option('--recompile', 'compile cached rules again, as after a change of model')
    .option('-y, --yes', 'skip the confirmation')
    .addOption(new Option('--enforce <id>', 'propose to enforce this rule of the last audit').conflicts('dryRun'))
    .action((directory: string | undefined, flags: AuditFlags) =>
      flags.enforce === undefined ? printAudit(directory ?? '.', flags) : printEnforcement(flags.enforce, flags),
    );
}

async function printAudit(directory: string, flags: AuditFlags): Promise<void> {
  const context = openHistoryContext(flags);
  const path = resolveRealPath(resolveUserPath(directory, context.userHome));
  if (path === null || !statSync(path).isDirectory())
    throw new DreamError('bad_path', `Expected a directory, got ${directory}.`, "Pass the project's directory.");
  const { estimateAudit, planAudit, runAudit } = await import('../../pipeline/audit.ts');
  const { renderAudit, renderAuditEstimate } = await import('../../reports/audit.ts');
  const plan = await planAudit({ ...context, progress: showProgress }, path, flags).finally(() => showProgress(''));
  const estimate = estimateAudit(context, plan);
  const terminal = getTerminalOptions();
  if (flags.dryRun)
    return flags.json ? printResult(flags, estimate, () => '') : console.log(renderAuditEstimate(estimate, terminal));
  if (plan.batches.length > 0 && !plan.modelProblem) {
    if (!flags.json) console.log(`${renderAuditEstimate(estimate, terminal)}\n`);
    if (!flags.yes) await confirmCost(estimate, flags);
    showProgress('Compiling the rules');
  }
  const audit = await runAudit(context, plan).finally(() => showProgress(''));
  if (audit.rules.some(({ status }) => status === 'not_compiled')) process.exitCode = 1;
  if (flags.json) return printResult(flags, audit, () => '');
  console.log(renderAudit(audit, terminal, flags.all ?? false));
}

async function confirmCost({ estimated_usd }: AuditEstimate, { json }: AuditFlags): Promise<void> {
  if (!process.stdin.isTTY || !process.stdout.isTTY || json) {
    const message = `Nothing was sent: this audit costs about ${formatUsd(estimated_usd ?? 0)}, and needs your confirmation.`;
    throw new DreamError('confirmation_required', message, 'Run it again with --yes.');
  }
  const prompts = await import('@clack/prompts');
  if ((await prompts.confirm({ message: 'Send them?', initialValue: false })) !== true)
    throw new DreamError('cancelled', 'Nothing was sent.', '`dream audit --dry-run --json` shows the exact requests.');
}

async function printEnforcement(id: string, flags: AuditFlags): Promise<void> {
  const { proposeEnforcement } = await import('../../operations/enforce-rule.ts');
  const { describeCheck } = await import('../../triggers/checks/describe.ts');
  const context = openCliContext(flags);
  const proposal = proposeEnforcement(context, id);
  const { content = '', check } = proposal.lesson ?? {};
  printResult(flags, proposal, () => [
    `Proposed: ${formatSingleLine(content)}`,
    ...(check ? [`Check: ${formatSingleLine(describeCheck(check))}`] : []),
    `\`dream apply ${proposal.id}\` enforces it, and \`dream reject ${proposal.id}\` drops it.`,
    ...(context.config.enforcement === 'off' ? ['No check is enforced while the setting enforcement is off.'] : []),
  ]);
}
