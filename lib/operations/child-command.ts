import { execa } from 'execa';
import * as z from 'zod';
import type { Environment } from '../base/environment.ts';
import { DreamError } from '../base/errors.ts';
import { parseJson } from '../base/json.ts';
import { getPackagePath } from '../base/package-root.ts';

const errorOutputSchema = z.object({ error: z.object({ code: z.string(), message: z.string(), fix: z.string() }) });

export type CommandLine = [program: string, ...args: string[]];

export interface CommandResult {
  failed: boolean;
  stdout: string;
  stderr: string;
}

export function getDreamCommand(...args: string[]): CommandLine {
  return [process.execPath, getPackagePath('bin/dream'), ...args];
}

/** Runs a command with `--json` in a child process, which keeps the caller responsive and is terminated when it exits. */
export async function runChildCommand(
  { home, env }: Environment,
  [program, ...args]: CommandLine,
): Promise<CommandResult> {
  return await execa(program, [...args, `--home=${home.root}`, '--json'], {
    env: { ...env, DREAM_NODE: process.execPath },
    extendEnv: false,
    stdin: 'ignore',
    reject: false,
  });
}

/** Returns the JSON output of a command, which the caller declares to be of type `T`. */
export async function readCommandOutput<T>(environment: Environment, commandLine: CommandLine): Promise<T> {
  const result = await runChildCommand(environment, commandLine);
  if (result.failed) throw parseCommandError(result);
  return JSON.parse(result.stdout) as T;
}

export function parseCommandError({ stdout, stderr }: CommandResult): DreamError {
  const errorOutput = parseJson(stdout, errorOutputSchema);
  if (!errorOutput.ok) return new DreamError('step_crashed', `The command failed. ${stderr}`, 'Try it in a terminal.');
  const { code, message, fix } = errorOutput.value.error;
  return new DreamError(code, message, fix);
}
