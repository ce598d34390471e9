import { memoizeResult } from '../../base/memoize.ts';
import { deduplicateBy } from '../../base/collections.ts';
import { isInScope } from '../../projects/scope.ts';
import type { Evidence } from '../../domain/evidence.ts';
import type { Problem } from '../../domain/run.ts';
import type { Model } from '../../model/model.ts';
import { dequeueEvidence, readQueue } from '../../evidence/queue.ts';
import { splitIntoSlices } from './chunks.ts';
import type { AnalysisContext } from '../context.ts';
import { planMapChunks, mapChunk, type MapReduceContext } from './map-stage.ts';
import type { AnalysisPrompts } from './prompts.ts';
import { reduceProject } from './reduce-stage.ts';
import { SourceIndex } from './source-index.ts';
import { MapReduceStage } from './stage.ts';

/** Reduce runs after this many chunks, so that a run which reaches a spending cap still yields proposals. */
export const CHUNKS_PER_ROUND = 4;

/** Runs map and reduce on `evidence`. Failed items remain queued and are reported in the returned problems. */
export async function runMapReduce(
  analysis: AnalysisContext,
  model: Model,
  prompts: AnalysisPrompts,
  selectedEvidence: Evidence[],
): Promise<Problem[]> {
  const { context, state: analysisState } = analysis;
  const evidence = dequeueUnusedKinds(analysis, selectedEvidence);
  const { use_batches, model_concurrency } = context.config;
  const unreducedCandidates = analysisState.candidates.filter(
    ({ state, project }) => state === 'new' && isInScope(context, project),
  );
  // Requests share a batch only if they are sent concurrently.
  const map = new MapReduceStage(
    analysisState.setbacks,
    context.day,
    evidence,
    use_batches ? Infinity : model_concurrency,
  );
  const reduce = new MapReduceStage(analysisState.setbacks, context.day, unreducedCandidates, model_concurrency);
  const mapReduce: MapReduceContext = { analysis, model, prompts, map, reduce, otherProjectIndex: new SourceIndex() };
  const evidenceByProject = Map.groupBy(evidence, ({ project }) => project);
  // A project that failed recently is processed last, so that it cannot stop a stage ahead of the others in every run.
  const projects = [...Map.groupBy([...unreducedCandidates, ...evidence], ({ project }) => project)]
    .map(([project, items]) => ({ project, failureDay: map.getLastFailureDay(items) }))
    .sort((left, right) => left.failureDay.localeCompare(right.failureDay));
  analysis.incrementCount('evidence_set_aside', evidence.filter((item) => map.isInBackoff(item)).length);

  await waitForAll(
    projects.map(({ project }) => analyzeProject(mapReduce, project, evidenceByProject.get(project) ?? [])),
  );
  saveFailureRecords(mapReduce);
  const problems = [...map.listProblems(), ...reduce.listProblems()];
  const sortedProblems = problems.sort((left, right) => left.severity.localeCompare(right.severity));
  return deduplicateBy(sortedProblems, ({ code }) => code);
}

/** A stored queue can contain `rediscovery` rows, which yield no learnings. Returns the other rows of `evidence`. */
function dequeueUnusedKinds(analysis: AnalysisContext, evidence: Evidence[]): Evidence[] {
  const { unused = [], used = [] } = Object.groupBy(evidence, ({ kind }) =>
    kind === 'rediscovery' ? 'unused' : 'used',
  );
  dequeueEvidence(analysis.context.home, unused);
  if (unused.length > 0) analysis.incrementCount('evidence_analysed', unused.length);
  return used;
}

async function analyzeProject(mapReduce: MapReduceContext, project: string, evidence: Evidence[]): Promise<void> {
  const { context, counts } = mapReduce.analysis;
  const chunks = planMapChunks(mapReduce, evidence);
  const attemptedIds = new Set<string>();
  await reduceProject(mapReduce, project, attemptedIds);
  for (const round of context.config.use_batches ? [chunks] : splitIntoSlices(chunks, CHUNKS_PER_ROUND)) {
    context.progress(`analyzing ${project} (${counts.evidence_analysed ?? 0} evidence items analyzed)`);
    await waitForAll(
      round.map((chunk) =>
        mapReduce.map.processItems(
          chunk.evidence,
          (part, isProbe) => mapChunk(mapReduce, part, isProbe),
          chunk.isSubmitted,
        ),
      ),
    );
    await reduceProject(mapReduce, project, attemptedIds);
    // The rest of a long queue would be built into requests only to be refused too.
    if (round.every(({ evidence: [first] }) => first && mapReduce.map.isOverBudget(first))) return;
  }
}

function saveFailureRecords({ analysis, map, reduce }: MapReduceContext): void {
  const { home, isIncremental } = analysis.context;
  // An incremental run does not read the whole queue, so it cannot tell which records are obsolete.
  const getExistingIds = memoizeResult(
    () => new Set([...readQueue(home), ...analysis.state.candidates].map(({ id }) => id)),
  );
  const isRetained = (id: string): boolean => isIncremental || getExistingIds().has(id);
  analysis.updateState(({ setbacks, batched }) => {
    const failureRecords = Object.entries({
      ...setbacks,
      ...map.getNewFailureRecords(),
      ...reduce.getNewFailureRecords(),
    });
    return {
      setbacks: Object.fromEntries(failureRecords.filter(([id]) => isRetained(id))),
      batched: batched.filter((chunk) => chunk.some(({ id }) => isRetained(id))),
    };
  });
}

// An error must not end the step while billed requests are still in flight.
async function waitForAll(tasks: Promise<void>[]): Promise<void> {
  await Promise.allSettled(tasks);
  await Promise.all(tasks);
}
