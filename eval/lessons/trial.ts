import { dirname } from 'node:path';
import { execa } from 'execa';
import * as z from 'zod';
import { resolveEnvironment, type EnvironmentVariables } from '../../lib/base/environment.ts';
import { writeJson } from '../../lib/base/json.ts';
import { getPackagePath } from '../../lib/base/package-root.ts';
import type { Context } from '../../lib/domain/context.ts';
import { openContext } from '../../lib/config/load.ts';

const API_VARIABLE_PATTERN = /^(?:ANTHROPIC_(?:API_KEY|BASE_URL)|(?:HTTPS?|NO)_PROXY|NODE_EXTRA_CA_CERTS)$/i;

const lessonSchema = z.object({ id: z.string(), lesson: z.string(), clear: z.boolean(), uuids: z.array(z.string()) });
export type LabeledLesson = z.infer<typeof lessonSchema>;
export const labelsSchema = z.record(z.string(), z.array(lessonSchema));

/** One repository's transcripts and labels, and an empty HOME. */
export interface LessonTrial {
  lessons: LabeledLesson[];
  projectsRoot: string;
  userHome: string;
}

/** Enables integration, and raises the limits that would spread a backlog over many runs. */
export function prepareTrial({ userHome, projectsRoot }: LessonTrial): Context {
  const environment = resolveEnvironment({ HOME: userHome }, { projectsRoot });
  const limits = { dwell_hours: 0, max_add_supersede_per_run: 1000, rolling_add_rate_max: 1000 };
  writeJson(environment.home.config, { optimistic_integration: { enabled: 'active', ...limits } });
  return openContext(environment);
}

/** The variables of `env` that a billed trial needs to reach the API. */
export function selectApiVariables(env: EnvironmentVariables): EnvironmentVariables {
  return Object.fromEntries(Object.entries(env).filter(([name]) => API_VARIABLE_PATTERN.test(name)));
}

export function createTrialVariables(userHome: string, apiEnv: EnvironmentVariables): EnvironmentVariables {
  return { ...apiEnv, HOME: userHome, PATH: `${dirname(process.execPath)}:/usr/bin:/bin` };
}

/** Runs `dream-daily`. If `reject` is false, a nonzero exit code does not throw. */
export async function runTrialPipeline(
  { userHome, projectsRoot }: LessonTrial,
  apiEnv: EnvironmentVariables,
  reject = true,
): Promise<void> {
  await execa(getPackagePath('bin', 'dream-daily'), ['--projects-root', projectsRoot], {
    env: createTrialVariables(userHome, apiEnv),
    extendEnv: false,
    reject,
  });
}
