import { type Command, Option } from 'commander';
import { type PipelineOptions, assertOfflineHome, resolvePipelineOptions } from '../../pipeline/options.ts';
import type { StepRecord } from '../../domain/run.ts';
import { formatStepSummary, formatStepDetails } from '../../reports/steps.ts';
import { formatSingleLine, escapeControlCharacters } from '../../text/display.ts';
import { defineCommand, resolveCliEnvironment, printResult, showProgress } from '../command.ts';
import { type PipelineCommandFlags, addPipelineFlags } from '../pipeline-flags.ts';
import { exitWithParent, createStopSignal } from '../signals.ts';

interface NightCommandFlags extends PipelineCommandFlags {
  ifDue?: boolean;
  healthOnly?: boolean;
}

/** The implementation of `dream-daily`. */
export function registerCommand(program: Command): void {
  const command = defineCommand(program, {
    usage: 'night',
    summary: 'Run one night: read new transcripts, learn from them, and report',
    example: 'dream-daily --offline',
    hidden: true,
  });
  addPipelineFlags(command)
    .option('--if-due', 'do nothing when a night was completed in the last 20 hours, or tried in the last 4')
    .addOption(new Option('--health-only').hideHelp())
    .configureHelp({ commandUsage: () => 'dream-daily [options]' })
    .action(async (flags: NightCommandFlags) => {
      if (flags.healthOnly) return recomputeHealth(flags);
      const options = resolvePipelineOptions(process.env, flags);
      return options.dryRun ? runDryRun(options, flags) : runNightlyPipeline(options, flags);
    });
}

async function runNightlyPipeline(options: PipelineOptions, flags: NightCommandFlags): Promise<void> {
  const { isRunDue, runPipeline } = await import('../../pipeline/run.ts');
  if (flags.ifDue && !isRunDue(options)) {
    await recomputeHealth(flags);
    return printResult(flags, { due: false }, () => 'No night is due.');
  }
  exitWithParent();
  const printStepSummary = (step: StepRecord): void => {
    showProgress('');
    if (!flags.json) console.error(escapeControlCharacters(formatStepSummary(step)));
  };
  const { run: record, health } = await runPipeline(options, {
    signal: createStopSignal(),
    progress: showProgress,
    onStepEnd: printStepSummary,
  });
  showProgress('');
  if (record.state === 'failed') process.exitCode = 1;

  const { home } = options.environment;
  const { readDigest } = await import('../../reports/digest-file.ts');
  const { formatReport } = await import('../report-text.ts');
  const digest = options.offline ? readDigest(home, options.day) : null;
  printResult(flags, { home: home.root, run: record, health, digest }, () => [
    ...(digest ? ['', formatReport(digest), ''] : []),
    `Health is ${health.status}. Home: ${home.root}`,
    ...health.reasons.flatMap(({ code, message, fix }) => [
      `  ${code}: ${formatSingleLine(message)}`,
      `    ${formatSingleLine(fix)}`,
    ]),
  ]);
}

async function runDryRun(options: PipelineOptions, flags: NightCommandFlags): Promise<void> {
  const { previewPipeline } = await import('../../pipeline/run-single-step.ts');
  const { formatModelStatus } = await import('../../model/destination-summary.ts');
  const { model, steps } = await previewPipeline(options, showProgress);
  showProgress('');
  if (steps.some(({ status }) => status === 'failed')) process.exitCode = 1;
  printResult(flags, { dry_run: true, model, steps }, () => [
    ...steps.flatMap(formatStepDetails),
    ...(model ? formatModelStatus(model).map((line) => `Model: ${line}`) : []),
    'Dry run: nothing was written or sent.',
  ]);
}

// The exit trap passes the pipeline's flags, and must write only where the pipeline would.
async function recomputeHealth(flags: NightCommandFlags): Promise<void> {
  if (flags.dryRun || (flags.offline && !flags.home)) return;
  assertOfflineHome(resolvePipelineOptions(process.env, flags));
  const { refreshHealth } = await import('../../health/state.ts');
  refreshHealth(resolveCliEnvironment(flags));
}
