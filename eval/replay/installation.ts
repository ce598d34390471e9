import { appendFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { hookAdapter } from '../../lib/agents/claude/hook-adapter.ts';
import { DAY_MS, HOUR_MS } from '../../lib/base/clock.ts';
import { type Environment, type EnvironmentVariables, resolveEnvironment } from '../../lib/base/environment.ts';
import { writeJson } from '../../lib/base/json.ts';
import { createDirectory } from '../../lib/base/write.ts';
import { openContext } from '../../lib/config/load.ts';
import type { Run } from '../../lib/domain/run.ts';
import { refreshHealth } from '../../lib/health/state.ts';
import { serveLearnRequests } from '../../lib/pipeline/learn.ts';
import { withRun } from '../../lib/pipeline/lifecycle.ts';
import { createStepContext, resolvePipelineOptions } from '../../lib/pipeline/options.ts';
import { PIPELINE_STEPS } from '../../lib/pipeline/plan.ts';
import { runStep } from '../../lib/pipeline/step.ts';
import { handleHookEvent } from '../../lib/recall/respond.ts';
import { saveLearnRequest } from '../../lib/runs/learn-requests.ts';
import { createTrialVariables } from '../lessons/trial.ts';
import type { HookInvocation } from './history.ts';

const NIGHT_OFFSET_MS = 3.5 * HOUR_MS;

/** The product in an empty HOME, with a simulated clock. Hooks and steps run in this process, and take no time. */
export class ReplayInstallation {
  readonly checkout: string;
  readonly nights: Run[] = [];
  readonly #transcriptDirectory: string;
  readonly #variables: EnvironmentVariables;
  readonly #isNightlyOnly: boolean;
  #timeMs: number | null = null;

  constructor(userHome: string, apiEnv: EnvironmentVariables, isNightlyOnly: boolean) {
    this.checkout = join(userHome, 'repository');
    this.#transcriptDirectory = join(userHome, '.claude/projects/repository');
    this.#variables = createTrialVariables(userHome, apiEnv);
    this.#isNightlyOnly = isNightlyOnly;
    createDirectory(this.#transcriptDirectory);
    writeJson(this.getEnvironment().home.config, {
      learn_between_nights: !isNightlyOnly,
      optimistic_integration: { enabled: 'active', ...(isNightlyOnly && { stated_dwell_hours: 24 }) },
    });
  }

  getEnvironment(): Environment {
    return resolveEnvironment({ ...this.#variables, DREAM_NOW: new Date(this.#timeMs ?? 0).toISOString() });
  }

  /** Runs each night that is due up to `timeMs`. */
  async advanceClock(timeMs: number): Promise<void> {
    const lastNightIndex = Math.floor(((this.#timeMs ?? timeMs) - NIGHT_OFFSET_MS) / DAY_MS);
    for (let nightMs = (lastNightIndex + 1) * DAY_MS + NIGHT_OFFSET_MS; nightMs <= timeMs; nightMs += DAY_MS) {
      this.#timeMs = nightMs;
      await this.#runNight();
    }
    this.#timeMs = timeMs;
  }

  /** Appends `lines` to the transcript and invokes the hook. Returns the text that the agent receives. */
  async invokeHook({ session, lines, payload }: HookInvocation): Promise<string> {
    const environment = this.getEnvironment();
    const transcriptPath = join(this.#transcriptDirectory, `${session}.jsonl`);
    if (lines.length > 0) {
      appendFileSync(transcriptPath, `${lines.join('\n')}\n`);
      utimesSync(transcriptPath, environment.now(), environment.now());
    }
    const input = { ...payload, session_id: session, cwd: this.checkout, transcript_path: transcriptPath };
    const event = hookAdapter.parseEvent(input, environment.env);
    if (!event) return '';
    if (event.kind !== 'stop') return (await handleHookEvent(environment, event, hookAdapter)).context ?? '';
    if (this.#isNightlyOnly) return '';
    saveLearnRequest(environment.home, { session, transcriptPath, isSessionEnd: event.isSessionEnd });
    await serveLearnRequests(openContext(environment), () => {});
    return '';
  }

  async #runNight(): Promise<void> {
    const options = resolvePipelineOptions(this.getEnvironment().env, {});
    const plan = { kind: 'night', day: options.day, offline: false, signal: new AbortController().signal } as const;
    const { run } = await withRun(options.environment, plan, async ({ id, recordStep }) => {
      const context = createStepContext(options, id, () => {});
      for (const name of PIPELINE_STEPS) await recordStep(name, () => runStep(name, context));
    });
    refreshHealth(options.environment);
    this.nights.push(run);
  }
}
