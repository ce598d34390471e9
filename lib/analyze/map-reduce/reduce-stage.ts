import { countSpareTokens } from '../../model/context-size.ts';
import type { ModelFailure } from '../../model/request.ts';
import { readProjectRules } from '../project-rules.ts';
import { splitIntoSlices } from './chunks.ts';
import type { AnalysisContext } from '../context.ts';
import type { MapReduceContext } from './map-stage.ts';
import { createPrefilter } from './prefilter.ts';
import { listPrecedingCalls, selectBestQuotes } from './quote-selection.ts';
import { parseReduceResponse } from './reduce.ts';
import {
  createReduceInput,
  createReduceRequest,
  type PrefilteredCandidate,
  type ReduceInput,
} from './reduce-request.ts';
import { findRelatedContext } from './related.ts';

const MAX_CANDIDATES_PER_REQUEST = 30;
// Leaves room for the prompt, the response and the related learnings.
const CONTEXT_TOKENS_PER_CANDIDATE = 2000;

/** Reduces the new candidates not in `attemptedIds`. Requests are sequential, so each includes the earlier proposals. */
export async function reduceProject(
  mapReduce: MapReduceContext,
  project: string,
  attemptedIds: Set<string>,
): Promise<void> {
  const newCandidates = prefilterCandidates(mapReduce.analysis, project).filter(({ id }) => !attemptedIds.has(id));
  for (const { id } of newCandidates) attemptedIds.add(id);
  const contextTokens = mapReduce.analysis.context.config.model_context_tokens ?? Infinity;
  const sliceSize = Math.min(MAX_CANDIDATES_PER_REQUEST, Math.floor(contextTokens / CONTEXT_TOKENS_PER_CANDIDATE));
  for (const slice of mapReduce.reduce
    .partitionDueItems(newCandidates)
    .flatMap((group) => splitIntoSlices(group, sliceSize))) {
    await mapReduce.reduce.processItems(slice, (part) => reduceCandidates(mapReduce, project, part));
  }
}

/** The new candidates of `project`, except those that its loaded rules already state. */
function prefilterCandidates(analysis: AnalysisContext, project: string): PrefilteredCandidate[] {
  const { context } = analysis;
  const newCandidates = analysis.state.candidates.filter(
    (candidate) => candidate.project === project && candidate.state === 'new',
  );
  if (newCandidates.length === 0) return [];
  const rules = [...readProjectRules(context, project), ...analysis.readTeamEntries(project)];
  const prefilter = createPrefilter(rules, context.config.prefilter_threshold);
  const knownIds = new Set<string>();
  const retained = newCandidates.flatMap((candidate): PrefilteredCandidate[] => {
    const match = prefilter(candidate.content, candidate.evidence);
    if (match.verdict === 'new') return [candidate];
    if (match.verdict !== 'known') return [{ ...candidate, loadedRule: match.rule.text }];
    knownIds.add(candidate.id);
    return [];
  });
  analysis.updateState(({ candidates }) => ({ candidates: candidates.filter(({ id }) => !knownIds.has(id)) }));
  analysis.incrementCount('dropped.already_loaded', knownIds.size);
  return retained;
}

/** Shortens the lists of related items, least relevant first, until the request fits in `model_context_tokens`. */
function createFittingInput(mapReduce: MapReduceContext, project: string, part: PrefilteredCandidate[]): ReduceInput {
  const { analysis, prompts } = mapReduce;
  const { config } = analysis.context;
  const candidates = part.map((candidate) => addPrecedingCalls(candidate, analysis));
  const related = findRelatedContext(mapReduce, project, part);
  const lists = [related.otherProjectSources, related.earlierSources, related.rejections, related.learnings];
  for (;;) {
    const input = createReduceInput(project, candidates, related);
    if (countSpareTokens(createReduceRequest(config, prompts.reduce, input), config) >= 0) return input;
    const longestList = lists.reduce((longest, list) => (list.length > longest.length ? list : longest));
    if (longestList.length === 0) return input;
    longestList.length = Math.floor(longestList.length * 0.8);
  }
}

async function reduceCandidates(
  mapReduce: MapReduceContext,
  project: string,
  part: PrefilteredCandidate[],
): Promise<ModelFailure | null> {
  const { analysis, model, prompts } = mapReduce;
  const { config } = analysis.context;
  const reduceInput = createFittingInput(mapReduce, project, part);
  const result = await model.sendRequest(createReduceRequest(config, prompts.reduce, reduceInput));
  if (result.kind !== 'success') return result;

  const provenance = {
    model: analysis.context.offline ? 'canned' : config.reduce_model,
    prompt_hash: prompts.reduce.hash,
  };
  const { drafts, consumedIds, dismissedLocalDrafts, dropped } = parseReduceResponse(
    result.value,
    reduceInput,
    config,
    provenance,
  );
  analysis.discardProposals(dismissedLocalDrafts, 'dismissed_by_model');
  const sentIds = new Set(part.map(({ id }) => id));
  analysis.updateState(({ candidates, ready }) => ({
    candidates: candidates
      .filter(({ id }) => !consumedIds.has(id))
      .map((candidate) => (sentIds.has(candidate.id) ? { ...candidate, state: 'waiting' } : candidate)),
    ready: [...ready, ...drafts],
  }));
  for (const reason of dropped) analysis.incrementCount(`dropped.${reason}`);
  analysis.proposeDrafts();
  return null;
}

function addPrecedingCalls(
  candidate: PrefilteredCandidate,
  analysis: Pick<AnalysisContext, 'listSessionActivity'>,
): PrefilteredCandidate {
  const [quote] = selectBestQuotes(candidate.content, candidate.evidence, 1);
  if (quote?.kind !== 'human_turn') return candidate;
  return { ...candidate, precedingCalls: listPrecedingCalls(quote, analysis.listSessionActivity(quote.session)) };
}
