import { join } from 'node:path';
import * as z from 'zod';
import { deduplicateBy } from '../base/collections.ts';
import { readJsonl, writeJsonl } from '../base/jsonl.ts';
import type { HomePaths } from '../base/paths.ts';
import { type Decision, decisionSchema } from '../domain/decision.ts';
import { timeSchema } from '../domain/primitives.ts';

const MAX_ROWS = 5000;

const shadowRowSchema = z.object({ at: timeSchema, ...decisionSchema.shape });
export type ShadowRow = z.infer<typeof shadowRowSchema>;

export interface ShadowCounts {
  would_integrate: number;
  would_skip: number;
}

/** Reads the latest decision that active mode would have made for each proposal, newest first. */
export function readShadowLog(home: HomePaths): ShadowRow[] {
  return readJsonl(getShadowLogPath(home), shadowRowSchema);
}

export function logShadowDecisions(home: HomePaths, decisions: readonly Decision[], now: Date): void {
  const rows = [...decisions.map((decision) => ({ at: now.toISOString(), ...decision })), ...readShadowLog(home)];
  writeJsonl(getShadowLogPath(home), deduplicateBy(rows, (row) => row.proposal).slice(0, MAX_ROWS));
}

export function countShadowDecisions(decisions: readonly Decision[]): ShadowCounts {
  const appliedCount = decisions.filter(({ fate }) => fate === 'applied').length;
  return { would_integrate: appliedCount, would_skip: decisions.length - appliedCount };
}

function getShadowLogPath(home: HomePaths): string {
  return join(home.state, 'shadow-optimistic.jsonl');
}
