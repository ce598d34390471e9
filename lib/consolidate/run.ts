import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { DreamError, toErrorDetails } from '../base/errors.ts';
import type { Detector } from './detector.ts';
import { readConsolidationHistory } from './history.ts';
import { selectDetectors, REVIEW_DETECTOR } from './registry.ts';
import type { ConsolidationSnapshot } from './snapshot.ts';
import type { StepContext } from '../domain/context.ts';
import type { ConsolidationRecord } from '../domain/consolidation.ts';
import { problemSchema } from '../domain/run.ts';
import { truncateEnd } from '../text/truncate.ts';
import { sanitizeText } from '../text/redact.ts';
import { ProposalSet } from './proposal-set.ts';
import {
  type ConsolidationResult,
  type ConsolidationContext,
  type ConsolidationPlan,
  ConsolidationRecorder,
} from './recorder.ts';
import { runModelReview } from './model-review/run.ts';

const MAX_ERROR_CHARS = 400;

/** Runs the detectors and the model review, and writes the diff. The caller holds the run lock. It changes no learning. */
export async function runConsolidation(
  context: StepContext,
  snapshot: ConsolidationSnapshot,
  plan: ConsolidationPlan,
): Promise<ConsolidationResult> {
  const { id, trigger, signal } = plan;
  const detectors = selectDetectors(context, plan.detectors);
  const includesReview = plan.detectors?.includes(REVIEW_DETECTOR) ?? context.config.consolidation.model_review;
  const runMetadata = { run: id, day: context.day, now: context.now() };
  const proposalSet = new ProposalSet(
    snapshot,
    readConsolidationHistory(context.home, snapshot),
    runMetadata,
    trigger === 'nightly',
  );
  const detectorNames = [...detectors.map(({ name }) => name), ...(includesReview ? [REVIEW_DETECTOR] : [])];
  const recorder = new ConsolidationRecorder(context, snapshot, proposalSet, {
    dream_id: id,
    trigger,
    detectors: detectorNames,
  });
  const consolidation = {
    context,
    plan,
    snapshot,
    proposalSet,
    recorder,
    runAbortable: createAbortableRunner(signal),
  };
  const { record } = recorder;
  recorder.save();
  try {
    for (const detector of detectors) await runDetector(consolidation, detector);
    if (includesReview) await runModelReview(consolidation);
    await consolidation.runAbortable(() => {});
    record.state = 'completed';
  } catch (error) {
    record.state = signal.aborted ? 'aborted' : 'failed';
    if (!signal.aborted) recordFailure(record, error);
  }
  record.ended_at = context.now().toISOString();
  return recorder.save();
}

async function runDetector(
  { context, plan, snapshot, proposalSet, recorder, runAbortable }: ConsolidationContext,
  detector: Detector,
): Promise<void> {
  const { name } = detector;
  context.progress(`Consolidating: ${name}`);
  try {
    proposalSet.add(name, await runAbortable(() => detector.detect(snapshot)));
  } catch (error) {
    plan.signal.throwIfAborted();
    recorder.failedDetectors.push(name);
    recorder.record.problems.push({
      code: 'detector_failed',
      severity: 'yellow',
      message: `The ${name} detector failed: ${truncateEnd(sanitizeText(toErrorDetails(error).message), MAX_ERROR_CHARS)}`,
      fix: `The other detectors finished. Run only this one with \`dream consolidate --detectors ${name}\`.`,
    });
  }
}

function recordFailure(record: ConsolidationRecord, error: unknown): void {
  // Model problems carry their own severity: an exhausted budget is not a red failure.
  const modelProblem = error instanceof DreamError ? problemSchema.safeParse(error.cause).data : undefined;
  const problem = modelProblem ?? { ...toErrorDetails(error), severity: 'red' as const };
  record.reason = problem.code;
  record.problems.unshift(problem);
}

function createAbortableRunner(signal: AbortSignal): ConsolidationContext['runAbortable'] {
  const aborted = once(signal, 'abort');
  return async (callback) => {
    // A process signal received during synchronous work is handled only after a full event loop iteration.
    await setImmediate();
    await setImmediate();
    signal.throwIfAborted();
    return await Promise.race([callback(), aborted.then(() => Promise.reject(signal.reason))]);
  };
}
