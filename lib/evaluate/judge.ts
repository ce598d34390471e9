import * as z from 'zod';
import { DreamError } from '../base/errors.ts';
import type { Context } from '../domain/context.ts';
import type { EvalTask, TaskFiles } from '../domain/eval-task.ts';
import { requireEvalCredentials } from '../model/destination.ts';
import { openModel } from '../model/model.ts';
import { computeCost } from '../model/prices.ts';
import type { SystemPrompt } from '../model/prompt.ts';
import { toBackendRequest, estimateMaxUsage } from '../model/request.ts';
import { truncateEnd } from '../text/truncate.ts';
import { sanitizeText } from '../text/redact.ts';
import { requirePrice, MAX_OUTPUT_TOKENS } from './costs.ts';
import { BudgetExceededError, type EvalBudget } from './budget.ts';
import type { DirectorySnapshot } from './work-directory.ts';

const MAX_FILE_CHARS = 4000;
const MAX_FILES = 15;

const verdictSchema = z.object({ reasoning: z.string(), score: z.number().min(0).max(10) });

export type JudgeVerdict = z.infer<typeof verdictSchema> | { score: null; problem: string };
export type Judge = (task: EvalTask, files: DirectorySnapshot) => Promise<JudgeVerdict>;

/** The judge receives the task and the final files, but not the agent's output, which often reveals the arm. */
export function createJudge(context: Context, model: string, prompt: SystemPrompt, budget: EvalBudget): Judge {
  requireEvalCredentials(context);
  const config = { ...context.config, model_backend: 'api' as const, max_output_tokens: MAX_OUTPUT_TOKENS };
  const openResult = openModel({ ...context, config });
  if (!openResult.ok) throw new DreamError(openResult.problem.code, openResult.problem.message, openResult.problem.fix);
  return async (task, files) => {
    const input = {
      task_prompt: sanitizeText(task.prompt),
      criteria: task.criteria.map(sanitizeText),
      final_files: selectJudgeFiles(task.fixture.files, files),
    };
    const request = { name: 'judge', model, prompt, input, schema: verdictSchema };
    const maxAttemptUsd = computeCost(requirePrice(config, model), estimateMaxUsage(toBackendRequest(request, config)));
    const result = await budget.runWithEvalCap(maxAttemptUsd * (config.model_retries + 1), () =>
      openResult.model.sendRequest(request),
    );
    if (result.kind === 'over_budget') throw new BudgetExceededError(result.problem);
    return result.kind === 'success' ? result.value : { score: null, problem: result.problem.message };
  };
}

// Changed files sort first, so that `MAX_FILES` drops unchanged files before them.
function selectJudgeFiles(fixtureFiles: TaskFiles, files: DirectorySnapshot): Record<string, string> {
  const getSortRank = ([path, text]: [string, string]): number => Number(fixtureFiles[path] === text);
  const selectedFiles = [...files].sort((left, right) => getSortRank(left) - getSortRank(right)).slice(0, MAX_FILES);
  return Object.fromEntries(
    selectedFiles.map(([path, text]) => [sanitizeText(path), truncateEnd(sanitizeText(text), MAX_FILE_CHARS)]),
  );
}
