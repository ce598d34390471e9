import { type ConsolidateOptions, runManualConsolidation } from '../../pipeline/manual-consolidation.ts';
import { formatConsolidationSummary } from '../../reports/consolidation.ts';
import { escapeControlCharacters } from '../../text/display.ts';
import { type CommonFlags, openCliContext, printResult, showProgress } from '../command.ts';
import { createStopSignal } from '../signals.ts';

export type ConsolidateFlags = CommonFlags & Pick<ConsolidateOptions, 'since' | 'scope' | 'detectors' | 'dryRun'>;

export async function runConsolidateCommand(flags: ConsolidateFlags): Promise<void> {
  const options = { ...flags, signal: createStopSignal(), progress: showProgress };
  const { diff, record } = await runManualConsolidation(openCliContext(flags), options).finally(() => showProgress(''));
  const [cause] = record.state === 'failed' ? record.problems : [];
  const error = cause && { code: cause.code, message: cause.message, fix: cause.fix };
  const problems = error ? record.problems.slice(1) : record.problems;
  printResult(flags, { ...diff, error }, () => formatConsolidationSummary(diff, { ...record, problems }));
  for (const { message, fix } of flags.json ? problems : [])
    console.error(escapeControlCharacters(`dream: ${message}\n${fix}`));
  if (error) {
    console.error(escapeControlCharacters(`dream: ${error.message}\n${error.fix}`));
    process.exitCode = 1;
  }
  // An in-flight model request would keep the process alive.
  if (record.state === 'aborted') process.stdout.write('', () => process.exit());
}
