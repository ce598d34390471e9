import { CommanderError } from 'commander';
import { takeCorruptRows } from '../base/corrupt-rows.ts';
import { toErrorDetails } from '../base/errors.ts';
import { escapeControlCharacters } from '../text/display.ts';
import { buildProgram, reorderArguments } from './program.ts';

export async function runCli(): Promise<void> {
  // Ignores EPIPE: a reader such as `head` may close the pipe early.
  process.stdout.on('error', () => {});
  // Node ignores SIGXFSZ, so that a write fails with EFBIG, but execa's cleanup handlers restore the fatal default.
  process.on('SIGXFSZ', () => {});
  const args = reorderArguments(process.argv.slice(2));
  try {
    await (await buildProgram(args)).parseAsync(args, { from: 'user' });
  } catch (error) {
    reportError(error, args);
  }
  for (const message of takeCorruptRows().messages) console.error(escapeControlCharacters(`dream: ${message}`));
  // Exits as soon as the output is flushed, to skip the cost of heap teardown.
  process.once('beforeExit', () => process.exit());
}

function reportError(error: unknown, args: readonly string[]): void {
  const isUsageError = error instanceof CommanderError;
  process.exitCode = isUsageError ? error.exitCode : 1;
  if (process.exitCode === 0) return;
  const details = isUsageError
    ? { code: 'usage', message: error.message, fix: 'Add --help to see the usage.' }
    : toErrorDetails(error);
  // Commander has printed its own errors already.
  if (!isUsageError) console.error(escapeControlCharacters(`dream: ${details.message}\n${details.fix}`));
  if (args.includes('--json')) console.log(JSON.stringify({ error: details }));
}
