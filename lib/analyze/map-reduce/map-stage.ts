import { deduplicateBy } from '../../base/collections.ts';
import type { Evidence } from '../../domain/evidence.ts';
import type { Model } from '../../model/model.ts';
import type { ModelFailure } from '../../model/request.ts';
import type { AnalysisState } from '../../evidence/candidates.ts';
import { dequeueEvidence } from '../../evidence/queue.ts';
import type { AnalysisContext } from '../context.ts';
import { extractCandidates, createMapChunks, createMapRequest } from './map.ts';
import type { AnalysisPrompts } from './prompts.ts';
import type { CitableSource } from './related.ts';
import type { SourceIndex } from './source-index.ts';
import { isInputFailure, type MapReduceStage } from './stage.ts';

export interface Chunk {
  evidence: Evidence[];
  /** Whether it was sent in a batch. */
  isSubmitted: boolean;
}

export interface MapReduceContext {
  analysis: AnalysisContext;
  model: Model;
  prompts: AnalysisPrompts;
  map: MapReduceStage;
  reduce: MapReduceStage;
  /** Shared by the reduce requests, each of which searches the sources of all other projects. */
  otherProjectIndex: SourceIndex<CitableSource>;
}

/** One project's chunks: those in a running batch exactly as they were sent, then the unsubmitted evidence. */
export function planMapChunks({ analysis, map, prompts }: MapReduceContext, evidence: readonly Evidence[]): Chunk[] {
  const remainingById = new Map(evidence.map((item) => [item.id, item]));
  const submitted = analysis.state.batched.map((chunk) =>
    chunk.flatMap(({ id, sightings }) => {
      const item = remainingById.get(id);
      remainingById.delete(id);
      return item ? [{ ...item, sightings: item.sightings.slice(0, sightings) }] : [];
    }),
  );
  const unsubmitted = evidence.filter(({ id }) => remainingById.has(id));
  const newChunks = map
    .partitionDueItems(unsubmitted)
    .flatMap((group) => createMapChunks(analysis.context.config, prompts.map, group));
  return [
    ...submitted.filter((chunk) => chunk.length > 0).map((chunk) => ({ evidence: chunk, isSubmitted: true })),
    ...newChunks.map((chunk) => ({ evidence: chunk, isSubmitted: false })),
  ];
}

/** Candidates are saved before `chunk` is dequeued, so a crash in between only replays a cached response. */
export async function mapChunk(
  { analysis, model, prompts }: MapReduceContext,
  chunk: Evidence[],
  isProbe: boolean,
): Promise<ModelFailure | null> {
  const { config, home, now } = analysis.context;
  const response = await model.sendRequest({ ...createMapRequest(config, prompts.map, chunk), allowBatch: !isProbe });
  const evidenceIds = new Set(chunk.map(({ id }) => id));
  const omitChunk = ({ batched }: AnalysisState): AnalysisState['batched'] =>
    batched.filter((submitted) => !submitted.some(({ id }) => evidenceIds.has(id)));
  if (response.kind === 'waiting') {
    const submitted = chunk.map(({ id, sightings }) => ({ id, sightings: sightings.length }));
    analysis.updateState((state) => ({ batched: [...omitChunk(state), submitted] }));
    analysis.incrementCount('evidence_in_batch', chunk.length);
  }
  if (response.kind !== 'success') {
    if (isInputFailure(response)) analysis.updateState((state) => ({ batched: omitChunk(state) }));
    return response;
  }

  const results = extractCandidates(response.value, chunk, now());
  const newCandidates = results.filter((result) => typeof result !== 'string');
  analysis.updateState((state) => ({
    candidates: deduplicateBy([...state.candidates, ...newCandidates], ({ id }) => id),
    batched: omitChunk(state),
  }));
  dequeueEvidence(home, chunk);
  analysis.incrementCount('evidence_analysed', chunk.length);
  analysis.incrementCount('candidates', results.length);
  for (const result of results) if (typeof result === 'string') analysis.incrementCount(`dropped.${result}`);
  return null;
}
