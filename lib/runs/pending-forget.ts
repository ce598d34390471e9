import { rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { readJson, writeJson } from '../base/json.ts';
import type { HomePaths } from '../base/paths.ts';
import type { ErasurePlan } from '../domain/erasure.ts';

/** The step under which a run records that it could not finish a pending forget. */
export const FORGET_STEP = 'forget';

const idSetSchema = z.array(z.string()).transform((ids) => new Set(ids));
const planSchema = z.object({
  learnings: idSetSchema,
  sessions: idSetSchema,
  projects: idSetSchema,
  records: idSetSchema,
  unminedIds: idSetSchema,
});

/** The plan of a forget that started and did not finish, or null. */
export function readPendingForget(home: HomePaths): ErasurePlan | null {
  return readJson(getPendingPath(home), planSchema, 'Delete the file, then repeat the last `dream forget`.');
}

export function savePendingForget(home: HomePaths, plan: ErasurePlan): void {
  writeJson(getPendingPath(home), Object.fromEntries(planSchema.keyof().options.map((key) => [key, [...plan[key]]])));
}

export function clearPendingForget(home: HomePaths): void {
  rmSync(getPendingPath(home), { force: true });
}

function getPendingPath(home: HomePaths): string {
  return join(home.state, 'pending-forget.json');
}
