import * as z from 'zod';
import type { HomePaths } from '../base/paths.ts';
import { readScheduleVariables } from '../base/schedule-variables.ts';
import type { Context } from '../domain/context.ts';
import type { Problem } from '../domain/run.ts';
import { isModelAbsent, resolveDestination } from './destination.ts';
import { parseConfigText } from '../config/load.ts';
import { type ModelStatus, summarizeDestination } from './destination-summary.ts';

const explicitApiBackendSchema = z.object({ model_backend: z.literal('api') });

/** The result of `resolveDestination` for this process and, where it differs, for a scheduled nightly run. */
export function getModelStatus(context: Context): ModelStatus {
  const { home } = context;
  const current = summarizeDestination(resolveDestination(context), home);
  const scheduleEnv = readScheduleVariables(home);
  const scheduled = scheduleEnv && summarizeDestination(resolveDestination({ ...context, env: scheduleEnv }), home);
  const isSameDestination = scheduled?.base_url === current.base_url && scheduled.reason === current.reason;
  return { ...current, scheduled: isSameDestination ? null : scheduled };
}

/** `problem` as health should report it. Having no model is a problem only for a user who chose the API. */
export function getModelProblems(home: HomePaths, problem: Problem): Problem[] {
  return isModelAbsent(problem) && !explicitApiBackendSchema.safeParse(parseConfigText(home)).success ? [] : [problem];
}
