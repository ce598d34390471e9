import { spawn } from 'node:child_process';
import { parse } from 'jsonc-parser';
import type { Environment } from '../base/environment.ts';
import { getPackagePath } from '../base/package-root.ts';
import { readText } from '../base/read.ts';
import { type LearnRequest, saveLearnRequest } from '../runs/learn-requests.ts';

/** Saves `request` and starts `dream learn` without waiting for it, if `learn_between_nights` is on. */
export function startLearn({ home, env }: Pick<Environment, 'home' | 'env'>, request: LearnRequest): void {
  // Validation would load zod. `dream learn` validates the whole config before it reads or sends anything.
  const config = parse(readText(home.config) ?? '') as { learn_between_nights?: unknown } | null | undefined;
  if (config?.learn_between_nights !== true) return;
  saveLearnRequest(home, request);
  // An agent waits for a child that holds the hook's stdout, and kills one in the hook's process group.
  spawn(process.execPath, [getPackagePath('bin/dream'), 'learn', '--requested', `--home=${home.root}`], {
    cwd: '/',
    detached: true,
    stdio: 'ignore',
    env: { ...env, DREAMING_INTERNAL: '1' },
  }).unref();
}
