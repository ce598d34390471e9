import { addAbortListener } from 'node:events';
import { closeSync, fstatSync, openSync, writeSync } from 'node:fs';
import { execa, type ResultPromise } from 'execa';
import * as z from 'zod';
import type { ErrorDetails } from '../base/errors.ts';
import { getPackagePath } from '../base/package-root.ts';
import type { HomePaths } from '../base/paths.ts';
import { createDirectory, PRIVATE_FILE_MODE } from '../base/write.ts';
import { configSchema } from '../domain/config.ts';
import { createFailedOutcome } from '../domain/outcome.ts';
import { type Outcome, outcomeSchema } from '../domain/run.ts';
import { loadConfig } from '../config/load.ts';
import { getLogPath, LOG_HEADER } from '../runs/owned-files.ts';
import { type PipelineOptions, formatPipelineArguments } from './options.ts';
import type { ActiveRun } from './lifecycle.ts';

const resultSchema = z.object({ outcome: outcomeSchema, rssBytes: z.number() });
type StepResult = z.infer<typeof resultSchema>;
const messageSchema = z.union([z.object({ progress: z.string() }), resultSchema]);
/** An IPC message from a step's process to the pipeline. */
export type StepMessage = z.infer<typeof messageSchema>;

export interface StepControl {
  signal: AbortSignal;
  progress: (message: string) => void;
}

const KILL_GRACE_MS = 3000;
const MAX_REUSED_RSS_BYTES = 160 * 1024 * 1024;

export function getRunLogPath({ environment, day }: PipelineOptions): string {
  return getLogPath(environment.home, day);
}

/**
 * Runs steps in a child process, so that a crash, a leak or a hang ends only the current step. Starting Node takes
 * longer than most steps, so the child is reused until a step fails or leaves it above `MAX_REUSED_RSS_BYTES`.
 */
export class StepRunner implements AsyncDisposable {
  readonly #options: PipelineOptions;
  readonly #run: ActiveRun;
  readonly #control: StepControl;
  #child: ResultPromise | null = null;

  constructor(options: PipelineOptions, run: ActiveRun, control: StepControl) {
    this.#options = options;
    this.#run = run;
    this.#control = control;
  }

  async runStep(name: string): Promise<Outcome> {
    const child = (this.#child ??= this.#startChild(name));
    const timeoutSeconds = getTimeoutSeconds(this.#options.environment.home);
    const timeout = AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000));
    using _timeoutListener = addAbortListener(timeout, () => child.kill());
    const result = await this.#requestStep(child, name);
    if (result && result.outcome.status !== 'failed' && result.rssBytes <= MAX_REUSED_RSS_BYTES && !timeout.aborted) {
      return result.outcome;
    }
    await this[Symbol.asyncDispose]();
    if (result) return result.outcome;
    if (timeout.aborted) return createFailedOutcome(createTimeoutError(name, timeoutSeconds));
    const { signal, exitCode } = await child;
    return createFailedOutcome(createCrashError(name, getRunLogPath(this.#options), signal ?? `exit code ${exitCode}`));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const child = this.#child;
    this.#child = null;
    if (child?.nodeChildProcess.connected) child.nodeChildProcess.disconnect();
    await child;
  }

  #startChild(firstStep: string): ResultPromise {
    const { home, env } = this.#options.environment;
    createDirectory(home.logs);
    const logDescriptor = openSync(getRunLogPath(this.#options), 'a', PRIVATE_FILE_MODE);
    if (fstatSync(logDescriptor).size === 0) writeSync(logDescriptor, LOG_HEADER);
    const args = ['step', firstStep, `--child-of=${this.#run.id}`, ...formatPipelineArguments(this.#options)];
    const child = execa(process.execPath, [getPackagePath('bin/dream'), ...args], {
      env,
      extendEnv: false,
      // With the lock's descriptor, a step that outlives a killed pipeline still blocks the next run.
      stdio: ['ignore', logDescriptor, logDescriptor, this.#run.lock.descriptor] as ['ignore', 1, 2, 3],
      ipc: true,
      cancelSignal: this.#control.signal,
      forceKillAfterDelay: KILL_GRACE_MS,
      reject: false,
    });
    closeSync(logDescriptor);
    return child;
  }

  /** Returns null if `child` exits before it reports the result. */
  async #requestStep(child: ResultPromise, name: string): Promise<StepResult | null> {
    const { promise, resolve } = Promise.withResolvers<StepResult>();
    const handleMessage = (rawMessage: unknown): void => {
      const message = messageSchema.safeParse(rawMessage).data;
      if (message && 'outcome' in message) resolve(message);
      else if (message) this.#control.progress(message.progress);
    };
    child.nodeChildProcess.on('message', handleMessage);
    // A send error means that the child has exited, which the race below reports.
    child.nodeChildProcess.send(name, () => {});
    const result = await Promise.race([promise, child.then(() => null)]);
    child.nodeChildProcess.off('message', handleMessage);
    return result;
  }
}

// Falls back to the default, since the step itself reports an invalid config.
function getTimeoutSeconds(home: HomePaths): number {
  try {
    return loadConfig(home).step_timeout_seconds;
  } catch {
    return configSchema.parse({}).step_timeout_seconds;
  }
}

function createTimeoutError(name: string, timeoutSeconds: number): ErrorDetails {
  return {
    code: 'step_timeout',
    message: `The ${name} step was stopped after ${timeoutSeconds} seconds.`,
    fix: 'The next nightly run resumes the step. For a longer timeout, raise step_timeout_seconds.',
  };
}

function createCrashError(name: string, logPath: string, exitReason: string): ErrorDetails {
  return {
    code: 'step_crashed',
    message: `The ${name} step ended with ${exitReason}.`,
    fix: `Read ${logPath}, then try \`dream step ${name}\`.`,
  };
}
