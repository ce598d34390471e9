import type { Command } from 'commander';
import { DreamError } from '../../base/errors.ts';
import { eraseData } from '../../pipeline/erase.ts';
import { refreshHealth } from '../../health/state.ts';
import type { ErasureScope } from '../../domain/erasure.ts';
import { planErasure, type ErasureSubject } from '../../operations/plan-erasure.ts';
import { formatSingleLine, formatCount } from '../../text/display.ts';
import { type CommonFlags, openCliContext, defineCommand, printResult } from '../command.ts';

interface ForgetFlags extends CommonFlags {
  learning?: string;
  session?: string;
  project?: string;
  yes?: boolean;
}

export function registerCommand(program: Command): void {
  defineCommand(program, {
    usage: 'forget [id]',
    summary: 'Erase a learning, a session or a project from the home. This cannot be undone',
    example: 'dream forget --project diary',
  })
    .option('--learning <id>', 'equivalent to the id argument')
    .option('--session <id>', 'all data from this session')
    .option('--project <name>', 'all data from this project')
    .option('-y, --yes', 'skip the confirmation')
    .action(async (id: string | undefined, flags: ForgetFlags) => {
      const context = openCliContext(flags);
      const scope = await planErasure(context, parseErasureSubject({ learning: id, ...flags }));
      if (process.stdin.isTTY && !flags.yes && !flags.json) await confirmErasure(scope);
      const result = await eraseData(context, scope);
      refreshHealth(context);
      printResult(flags, result, () => [
        `Erased ${describeErasureScope(scope)}. The transcripts themselves are untouched.`,
        ...result.projects.map(
          (project) =>
            `Its new sessions are still mined, unless you add ${formatSingleLine(project)} to exclude_projects.`,
        ),
      ]);
    });
}

function parseErasureSubject({ learning, session, project }: ForgetFlags): ErasureSubject {
  const subjects = [learning && { learning }, session && { session }, project && { project }].filter(
    (subject) => !!subject,
  );
  if (subjects.length === 1 && subjects[0]) return subjects[0];
  throw new DreamError(
    'usage',
    `Expected exactly one subject to forget, got ${subjects.length}.`,
    'Pass a learning id, --session <id> or --project <name>.',
  );
}

async function confirmErasure(scope: ErasureScope): Promise<void> {
  const prompts = await import('@clack/prompts');
  const answer = await prompts.confirm({
    message: `Erase ${describeErasureScope(scope)} permanently?`,
    initialValue: false,
  });
  if (answer !== true)
    throw new DreamError('cancelled', 'Nothing was erased.', 'To only retire a learning, use `dream deprecate`.');
}

function describeErasureScope({ learnings, sessions, projects }: ErasureScope): string {
  const sources = [
    ...[...sessions].map((id) => `session ${formatSingleLine(id)}`),
    ...[...projects].map((name) => `project ${formatSingleLine(name)}`),
  ];
  return [...sources, `${formatCount(learnings.size, 'learning')} with quotes and history`].join(' and ');
}
