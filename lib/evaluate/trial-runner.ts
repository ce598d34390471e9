import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DreamError } from '../base/errors.ts';
import { writeJson } from '../base/json.ts';
import { writeFileAtomic } from '../base/write.ts';
import type { Arm } from '../domain/eval-record.ts';
import type { EvalTask } from '../domain/eval-task.ts';
import { truncateEnd, truncateMiddle, collapseWhitespace } from '../text/truncate.ts';
import { sanitizeText } from '../text/redact.ts';
import type { EvalAgent, TrialJob, AgentResult } from './agent.ts';
import type { Judge, JudgeVerdict } from './judge.ts';
import { diffSnapshot, writeTaskFiles, passesCheck, snapshotDirectory } from './work-directory.ts';

// The eval aborts if this many trials fail before any executes, because the remaining trials would fail the same way.
const MAX_INITIAL_FAILURES = 4;
const MAX_FAILURE_CHARS = 400;
const MAX_ARTIFACT_CHARS = 100_000;

/** The `probe` arm is the treatment arm without the learnings of some batches. */
export interface TrialRequest extends Pick<TrialJob, 'task' | 'learnings' | 'facts'> {
  arm: Arm | 'probe';
  shouldJudge: boolean;
}

export interface EvalTrial extends Omit<AgentResult, 'output'> {
  arm: TrialRequest['arm'];
  failed_checks: string[];
  /** From 0 to 10: the judge's score, or ten times the fraction of checks that passed. */
  score: number | null;
  verdict: JudgeVerdict | null;
}

export interface TrialDependencies {
  agent: EvalAgent;
  judge: Judge | null;
  /** Deleted after the eval. */
  scratchDirectory: string;
  /** Retains each trial's output, diff and result. */
  artifactsDirectory: string;
  signal: AbortSignal;
  progress: (message: string) => void;
}

export function filterExecutedTrials(trials: readonly EvalTrial[]): EvalTrial[] {
  return trials.filter(({ failure }) => failure === null);
}

/** Runs and grades trials sequentially, and writes their artifacts. */
export class TrialRunner {
  readonly #dependencies: TrialDependencies;
  readonly #trials: (EvalTrial & { task: EvalTask })[] = [];

  constructor(dependencies: TrialDependencies) {
    this.#dependencies = dependencies;
  }

  listTrials(task: EvalTask, arm?: TrialRequest['arm']): EvalTrial[] {
    return this.#trials.filter((trial) => trial.task === task && (!arm || trial.arm === arm));
  }

  /** Retries `request` once if the agent did not execute. */
  async runTrial(request: TrialRequest): Promise<EvalTrial> {
    const trial = await this.#runAttempt(request);
    return trial.failure === null ? trial : this.#runAttempt(request);
  }

  /** Throws if at least one trial was attempted and none executed. */
  assertAnyTrialExecuted(): void {
    const [firstTrial] = this.#trials;
    if (!firstTrial || this.#trials.some(({ failure }) => failure === null)) return;
    throw new DreamError(
      'harness_broken',
      `No agent run executed, so nothing was measured. The first of ${this.#trials.length} failed with: ${firstTrial.failure}`,
      'Fix that error, then run `dream eval`. It requires a valid API key and a `claude` that supports --restricted.',
    );
  }

  async #runAttempt(request: TrialRequest): Promise<EvalTrial> {
    const { scratchDirectory: parentDirectory, artifactsDirectory, signal, progress } = this.#dependencies;
    const trialName = `${request.arm}-${this.listTrials(request.task, request.arm).length + 1}`;
    signal.throwIfAborted();
    progress(`${request.task.id}: ${trialName}`);
    const scratchDirectory = mkdtempSync(join(parentDirectory, 'run-'));
    try {
      const trial = await this.#executeTrial(
        request,
        scratchDirectory,
        join(artifactsDirectory, request.task.id, trialName),
      );
      this.#trials.push({ ...trial, task: request.task });
      if (this.#trials.length === MAX_INITIAL_FAILURES) this.assertAnyTrialExecuted();
      return trial;
    } finally {
      rmSync(scratchDirectory, { recursive: true, force: true });
    }
  }

  async #executeTrial(
    { arm, shouldJudge, ...request }: TrialRequest,
    scratchDirectory: string,
    outputDirectory: string,
  ): Promise<EvalTrial> {
    const { agent, judge, signal } = this.#dependencies;
    const { task } = request;
    const workDirectory = join(scratchDirectory, 'project');
    writeTaskFiles(workDirectory, task.fixture.files);
    const { output, ...agentResult } = await agent({ ...request, scratchDirectory, workDirectory });
    signal.throwIfAborted();
    const files = snapshotDirectory(workDirectory);
    const writeArtifact = (fileName: string, text: string): void =>
      writeFileAtomic(join(outputDirectory, fileName), truncateMiddle(sanitizeText(text), MAX_ARTIFACT_CHARS));
    writeArtifact('output.txt', agentResult.failure ?? output);
    writeArtifact('workdir.diff', diffSnapshot(task.fixture.files, files));

    const trial: EvalTrial = { arm, ...agentResult, failed_checks: [], score: null, verdict: null };
    if (agentResult.failure === null) {
      const { checks } = task.grader;
      trial.failed_checks = checks.filter((check) => !passesCheck(check, workDirectory, files)).map(({ id }) => id);
      if (!judge || task.criteria.length === 0) trial.score = 10 * (1 - trial.failed_checks.length / checks.length);
      else if (shouldJudge) {
        trial.verdict = await judge(task, files);
        trial.score = trial.verdict.score;
      }
    } else trial.failure = truncateEnd(collapseWhitespace(sanitizeText(agentResult.failure)), MAX_FAILURE_CHARS);
    writeJson(join(outputDirectory, 'result.json'), trial);
    return trial;
  }
}
