import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { FileCache } from '../base/file-cache.ts';
import { readJson } from '../base/json.ts';
import { withLock } from '../base/lock.ts';
import type { HomePaths } from '../base/paths.ts';
import { writeFileAtomic } from '../base/write.ts';
import { candidateSchema } from '../domain/candidate.ts';
import { type ErasureScope, isInErasureScope } from '../domain/erasure.ts';
import { daySchema, idSchema } from '../domain/primitives.ts';
import { draftSchema } from '../domain/proposal.ts';
import type { Quote } from '../domain/quote.ts';

const analysisStateSchema = z.object({
  candidates: z.array(candidateSchema),
  /** Drafts that await `finalizeDrafts`. They replace their candidates in one write, so a crash loses neither. */
  ready: z.array(draftSchema.extend({ replaces: z.array(idSchema).optional() })),
  /** The ids of the deferred and unsupported proposals that `requeueProposals` has handled. */
  taken_back: z.array(idSchema),
  /** By evidence or candidate id: the number of runs in which its request failed while others succeeded. */
  setbacks: z.record(idSchema, z.object({ count: z.int(), day: daySchema })),
  /** The chunks in a running batch. Its responses are retrieved by repeating the identical requests. */
  batched: z.array(z.array(z.object({ id: idSchema, sightings: z.int() }))),
  /** The records in which `queueStatedRules` has found a rule. */
  stated_records: z.array(idSchema).default([]),
});
/** The state that analysis persists between runs. */
export type AnalysisState = z.infer<typeof analysisStateSchema>;

// Analysis updates the state several times per request.
const stateCache = new FileCache<AnalysisState>();

export function readAnalysisState(home: HomePaths): AnalysisState {
  const fix = 'Repair the file, or delete it to discard its candidates. Learnings and evidence are not affected.';
  const emptyState = { candidates: [], ready: [], taken_back: [], setbacks: {}, batched: [], stated_records: [] };
  return readJson(getAnalysisStatePath(home), analysisStateSchema, fix) ?? emptyState;
}

/** Neither `update` nor the caller may mutate the state. */
export function updateAnalysisState(
  home: HomePaths,
  update: (state: AnalysisState) => Partial<AnalysisState>,
): AnalysisState {
  return withLock(join(home.state, 'candidates.lock'), () => {
    const path = getAnalysisStatePath(home);
    const previousState = stateCache.getOrLoad(path, () => readAnalysisState(home));
    const nextState = { ...previousState, ...update(previousState) };
    if (isDeepStrictEqual(nextState, previousState)) return previousState;
    writeFileAtomic(path, `${JSON.stringify(nextState)}\n`);
    stateCache.setValue(path, nextState);
    return nextState;
  });
}

export function countCandidates(home: HomePaths): number {
  return readAnalysisState(home).candidates.length;
}

/** Deletes each candidate with a quote in `scope`, since its `content` may derive from that quote. */
export function forgetCandidates(home: HomePaths, scope: ErasureScope): void {
  const isRetained = ({ project, evidence }: { project: string; evidence: Quote[] }): boolean =>
    ![{ project }, ...evidence].some((subject) => isInErasureScope(scope, subject));
  updateAnalysisState(home, ({ candidates, ready }) => ({
    candidates: candidates.filter(isRetained),
    ready: ready.filter((draft) => isRetained(draft) && !draft.targets.some(({ id }) => scope.learnings.has(id))),
  }));
}

function getAnalysisStatePath(home: HomePaths): string {
  return join(home.evidence, 'candidates.json');
}
