import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Environment } from '../../base/environment.ts';
import { DreamError } from '../../base/errors.ts';
import { createHashId } from '../../base/hash.ts';
import { getPackagePath } from '../../base/package-root.ts';
import type { TimeOfDay } from './time.ts';

const COMMAND_TIMEOUT_MS = 20_000;

export interface Scheduler {
  isAvailable(environment: Environment): Promise<boolean>;
  isInstalled(environment: Environment): Promise<boolean>;
  listFiles(environment: Environment): string[];
  install(environment: Environment, time: TimeOfDay): Promise<void>;
  remove(environment: Environment): Promise<void>;
  /** Tells the user when missed runs are caught up. */
  note: string;
}

export interface SchedulerCommandResult {
  ok: boolean;
  stdout: string;
  /** The program's stderr, or the reason why it could not start. */
  errorMessage: string;
}

/** Each home has a job of its own. */
export function getJobName({ home, userHome }: Environment): string {
  return home.root === join(userHome, '.dreaming') ? 'dreaming' : `dreaming-${createHashId(home.root)}`;
}

/** The caller escapes `values` for the template's format. */
export function fillTemplate(name: string, values: Record<string, string>): string {
  const template = readFileSync(getPackagePath('launchd', name), 'utf8');
  return template.replace(/\{\{(\w+)\}\}/g, (placeholder, key: string) => values[key] ?? placeholder);
}

/** Runs a scheduler program. `input` and `stdout` are Latin-1, so that arbitrary bytes round-trip. */
export async function runSchedulerCommand(
  { env }: Environment,
  [program = '', ...args]: string[],
  input = '',
): Promise<SchedulerCommandResult> {
  const result = await execa(program, args, {
    env: { ...env, LC_ALL: 'C' },
    extendEnv: false,
    input: Buffer.from(input, 'latin1'),
    encoding: 'latin1',
    stripFinalNewline: false,
    timeout: COMMAND_TIMEOUT_MS,
    reject: false,
  });
  return {
    ok: !result.failed,
    stdout: result.stdout,
    errorMessage: result.stderr?.trim() || (result.shortMessage ?? ''),
  };
}

export async function runSchedulerCommandOrThrow(
  environment: Environment,
  command: string[],
  input?: string,
): Promise<void> {
  const result = await runSchedulerCommand(environment, command, input);
  if (!result.ok) throw createSchedulerError(command, result);
}

export function createSchedulerError(command: string[], { errorMessage }: SchedulerCommandResult): DreamError {
  return new DreamError(
    'scheduler_failed',
    `\`${command.join(' ')}\` failed: ${errorMessage}`,
    'Fix that and run `dream schedule install`, or keep `dream schedule run` open instead.',
  );
}
