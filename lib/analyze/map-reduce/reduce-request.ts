import * as z from 'zod';
import { formatUtcDay } from '../../base/clock.ts';
import type { Candidate } from '../../domain/candidate.ts';
import type { Config } from '../../domain/config.ts';
import { type Learning, learningTypeSchema } from '../../domain/learning.ts';
import { countSessions } from '../../domain/quote.ts';
import { GLOBAL_PROJECT } from '../../domain/scope.ts';
import type { SystemPrompt } from '../../model/prompt.ts';
import type { ModelRequest } from '../../model/request.ts';
import { truncateEnd } from '../../text/truncate.ts';
import { assignCitationIds } from './citation-ids.ts';
import { selectBestQuotes, serializeQuote } from './quote-selection.ts';
import type { RelatedContext, CitableSource } from './related.ts';
import { MALFORMED_CHECK, modelCheckSchema } from '../../proposals/model-check.ts';
import { sanitizeModelText } from '../../proposals/validate.ts';

const MAX_QUOTES_PER_CANDIDATE = 4;
const MAX_EARLIER_QUOTE_CHARS = 200;
const MAX_RULE_CHARS = 400;

// The same values as `matcherSchema`, in half as much JSON Schema, which every request contains twice.
const compactMatcherSchema = z.union([
  z.object({ kind: z.enum(['regex', 'command_prefix', 'path_glob']), value: z.string() }),
  z.object({ kind: z.literal('phrase_set'), value: z.array(z.string()) }),
  z.null(),
]);

const proposedChangeSchema = z.object({
  candidates: z.array(z.string()),
  justification: z.string(),
  kind: z.enum(['add', 'supersede', 'verify', 'contradict', 'deprecate']),
  target: z.string().nullable(),
  content: z.string().nullable(),
  type: learningTypeSchema,
  category: z.string().nullable(),
  trigger: compactMatcherSchema,
  mistake: compactMatcherSchema,
  check: modelCheckSchema.nullable().default(null).catch(MALFORMED_CHECK),
  scope: z.enum(['project', 'global']),
  confidence: z.number(),
});
export type ProposedChange = z.infer<typeof proposedChangeSchema>;

const responseSchema = z.object({
  proposals: z.array(proposedChangeSchema),
  dismissed: z.array(
    z.object({
      candidate: z.string(),
      reason: z.enum(['one_off', 'obvious', 'unfounded', 'already_loaded', 'turned_down', 'unsafe']),
    }),
  ),
});
export type ReduceResponse = z.infer<typeof responseSchema>;

export type PrefilteredCandidate = Candidate & { loadedRule?: string; precedingCalls?: string[] };

/** The input of one reduce request, keyed by citation id. */
export interface ReduceInput {
  project: string;
  newCandidates: Map<string, PrefilteredCandidate>;
  earlierSources: Map<string, CitableSource>;
  otherProjectSources: Map<string, CitableSource>;
  learnings: Map<string, Learning>;
  rejections: RelatedContext['rejections'];
}

export function createReduceInput(
  project: string,
  newCandidates: readonly PrefilteredCandidate[],
  related: RelatedContext,
): ReduceInput {
  const assignIdsByContent = <T extends { content: string }>(prefix: string, items: readonly T[]): Map<string, T> =>
    assignCitationIds(prefix, items, ({ content }) => content);
  return {
    project,
    newCandidates: assignIdsByContent('c', newCandidates),
    earlierSources: assignIdsByContent('w', related.earlierSources),
    otherProjectSources: assignIdsByContent('o', related.otherProjectSources),
    learnings: assignIdsByContent('m', related.learnings),
    rejections: related.rejections,
  };
}

export function createReduceRequest(
  config: Pick<Config, 'reduce_model'>,
  prompt: SystemPrompt,
  reduceInput: ReduceInput,
): ModelRequest<ReduceResponse> {
  const input = {
    project: sanitizeModelText(reduceInput.project),
    new_candidates: [...reduceInput.newCandidates].map(
      ([id, { type, content, confidence, evidence, loadedRule, precedingCalls }]) => ({
        id,
        type,
        content,
        confidence,
        sessions: countSessions(evidence),
        quotes: selectBestQuotes(content, evidence, MAX_QUOTES_PER_CANDIDATE).map(serializeQuote),
        calls: precedingCalls?.length ? precedingCalls : undefined,
        loaded_rule: loadedRule && truncateEnd(loadedRule, MAX_RULE_CHARS),
      }),
    ),
    earlier_candidates: [...reduceInput.earlierSources].map(([id, { status, content, evidence, localDraft }]) => ({
      id,
      status,
      by_code: localDraft && true,
      content,
      sessions: countSessions(evidence),
      quotes: selectBestQuotes(content, evidence, 1).map((quote) =>
        serializeQuote({ ...quote, text: truncateEnd(quote.text, MAX_EARLIER_QUOTE_CHARS) }),
      ),
    })),
    learnings: [...reduceInput.learnings].map(
      ([id, { content, category, source, project, trigger, mistake, check }]) => ({
        id,
        content: sanitizeModelText(content),
        category: category ? sanitizeModelText(category) : undefined,
        stated: source === 'user-stated' || undefined,
        global: project === GLOBAL_PROJECT || undefined,
        trigger: trigger ?? undefined,
        mistake: mistake ?? undefined,
        check,
      }),
    ),
    turned_down: reduceInput.rejections.map(({ content, at }) => ({
      content: sanitizeModelText(content ?? ''),
      day: formatUtcDay(at),
    })),
    other_projects: [...reduceInput.otherProjectSources].map(([id, { content }]) => ({
      id,
      content: sanitizeModelText(content),
    })),
  };
  return {
    name: 'reduce',
    subject: reduceInput.project,
    model: config.reduce_model,
    prompt,
    input,
    schema: responseSchema,
  };
}
