import { DreamError } from '../base/errors.ts';
import { getPackagePath } from '../base/package-root.ts';
import { listFileNames } from '../base/read.ts';
import type { StepContext } from '../domain/context.ts';
import type { StepRecord } from '../domain/run.ts';
import type { ModelStatus } from '../model/destination-summary.ts';
import { getModelStatus } from '../model/status.ts';
import { refreshHealth } from '../health/state.ts';
import { type PipelineOptions, assertOfflineHome, createStepContext } from './options.ts';
import { PIPELINE_STEPS } from './plan.ts';
import { measureStep, withRun } from './lifecycle.ts';
import { runStep } from './step.ts';

// The mine step, and every step that can send data off the machine.
const PREVIEWED_STEPS = ['mine', 'analyze', 'consolidate', 'eval-refresh', 'sync'];

type ProgressCallback = StepContext['progress'];

/** Runs step `name` in this process, under the run lock and with its own run record. */
export async function runSingleStep(
  options: PipelineOptions,
  name: string,
  progress: ProgressCallback,
): Promise<StepRecord> {
  if (!listFileNames(getPackagePath('lib/pipeline/steps')).includes(`${name}.ts`)) {
    throw new DreamError(
      'usage',
      `Expected <name> to be a pipeline step, got "${name}".`,
      `The steps are ${PIPELINE_STEPS.join(', ')}.`,
    );
  }
  if (options.dryRun) return previewStep(createStepContext(options, 'dry-run', progress), name);
  assertOfflineHome(options);
  const context = createStepContext(options, '', progress);
  const plan = {
    kind: 'step',
    day: options.day,
    offline: options.offline !== null,
    signal: new AbortController().signal,
  } as const;
  const { result } = await withRun(options.environment, plan, (run) =>
    run.recordStep(name, () => runStep(name, { ...context, run: run.id, isForced: true })),
  );
  refreshHealth(options.environment);
  return result;
}

/** Describes the data that the pipeline would send, and its destination. `model` is null under `--offline`. */
export async function previewPipeline(
  options: PipelineOptions,
  progress: ProgressCallback,
): Promise<{ model: ModelStatus | null; steps: StepRecord[] }> {
  const context = createStepContext(options, 'dry-run', progress);
  const steps: StepRecord[] = [];
  for (const name of PREVIEWED_STEPS) steps.push(await previewStep(context, name));
  return { model: options.offline ? null : getModelStatus(context), steps };
}

/** A dry run takes no lock and writes no run record. */
function previewStep(context: StepContext, name: string): Promise<StepRecord> {
  return measureStep(name, () => runStep(name, context));
}
