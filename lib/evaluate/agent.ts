import type { EvalTask } from '../domain/eval-task.ts';
import type { Learning } from '../domain/learning.ts';

export interface TrialJob {
  task: EvalTask;
  /** The learnings that the hooks deliver. */
  learnings: readonly Learning[];
  /** The facts that are prepended to the task prompt. */
  facts: readonly string[];
  /** An empty directory, deleted after the trial. */
  scratchDirectory: string;
  /** The agent's working directory, which contains the task's fixture files. */
  workDirectory: string;
}

export interface AgentResult {
  /** The error message if the agent did not execute, otherwise null. */
  failure: string | null;
  output: string;
  delivered: string[];
  turns: number;
  input_tokens: number;
  cost_usd: number;
}

export type EvalAgent = (job: TrialJob) => Promise<AgentResult>;

export function createNotExecutedResult(failure: string, cost_usd = 0): AgentResult {
  return { failure, output: '', delivered: [], turns: 0, input_tokens: 0, cost_usd };
}
