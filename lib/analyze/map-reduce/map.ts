import * as z from 'zod';
import { formatUtcDay } from '../../base/clock.ts';
import { createHashId } from '../../base/hash.ts';
import type { Candidate } from '../../domain/candidate.ts';
import type { Config } from '../../domain/config.ts';
import type { Evidence } from '../../domain/evidence.ts';
import { learningTypeSchema } from '../../domain/learning.ts';
import { MAX_LEARNING_CHARS } from '../../domain/limits.ts';
import { mergeQuotes } from '../../domain/quote.ts';
import { omitDestructiveFix } from '../../evidence/episode-text.ts';
import type { SystemPrompt } from '../../model/prompt.ts';
import { chunkEvidence, splitIntoSlices } from './chunks.ts';
import { countSpareTokens } from '../../model/context-size.ts';
import type { ModelRequest } from '../../model/request.ts';
import { truncateStart } from '../../text/truncate.ts';
import { resolveCitations, assignCitationIds } from './citation-ids.ts';
import { extractRelevantQuotes } from '../../proposals/supporting-quotes.ts';
import { clampConfidence, type DraftValidationError, sanitizeModelText } from '../../proposals/validate.ts';

const MAX_BEFORE_CHARS = 300;

// Each item ends in a short field, since a list can stop early after long free text.
const responseSchema = z.object({
  candidates: z.array(
    z.object({ evidence: z.array(z.string()), content: z.string(), type: learningTypeSchema, confidence: z.number() }),
  ),
});
type MapResponse = z.infer<typeof responseSchema>;

/** `chunk` is evidence of one project. */
export function createMapRequest(
  config: Pick<Config, 'map_model'>,
  prompt: SystemPrompt,
  chunk: readonly Evidence[],
): ModelRequest<MapResponse> {
  const project = chunk[0]?.project ?? '';
  const sessions = [...new Set(chunk.map(({ sightings }) => sightings[0]?.session))];
  const evidence = [...assignEvidenceIds(chunk)].map(([id, { kind, own_words, context, text, sightings }]) => {
    const sessionCount = new Set(sightings.map(({ session }) => session)).size;
    return {
      id,
      kind: own_words ? 'person' : kind.replace('human_turn', 'relayed'),
      session: sessions.indexOf(sightings[0]?.session) + 1,
      day: sightings[0] && formatUtcDay(sightings[0].at),
      sessions: sessionCount > 1 ? sessionCount : undefined,
      before: context || undefined,
      text: kind === 'episode' ? omitDestructiveFix(text) : text,
    };
  });
  const input = { project: sanitizeModelText(project), evidence };
  return {
    name: 'map',
    subject: project,
    model: config.map_model,
    prompt,
    input,
    schema: responseSchema,
    allowBatch: true,
  };
}

/** Converts each of `response.candidates` to a `Candidate` with its cited quotes, or to a validation error. */
export function extractCandidates(
  response: MapResponse,
  chunk: readonly Evidence[],
  now: Date,
): (Candidate | DraftValidationError)[] {
  const evidenceById = assignEvidenceIds(chunk);
  return response.candidates.map((extracted) => {
    const content = sanitizeModelText(extracted.content);
    if (content === '') return 'invalid';
    if (content.length > MAX_LEARNING_CHARS) return 'too_long';
    const evidence = mergeQuotes(
      ...resolveCitations(evidenceById, extracted.evidence).map((item) =>
        extractRelevantQuotes(content, item).map((quote, index) =>
          // `context` belongs to the first occurrence.
          index === 0 && item.kind === 'human_turn' && item.context
            ? { ...quote, before: truncateStart(item.context, MAX_BEFORE_CHARS) }
            : quote,
        ),
      ),
    );
    const project = evidence[0]?.project;
    if (project === undefined) return 'no_evidence';
    const records = evidence.map(({ record }) => record);
    return {
      id: createHashId(project, content, records),
      project,
      state: 'new',
      type: extracted.type,
      content,
      confidence: clampConfidence(extracted.confidence),
      evidence,
      noted_at: now.toISOString(),
    };
  });
}

function assignEvidenceIds(chunk: readonly Evidence[]): Map<string, Evidence> {
  return assignCitationIds('e', chunk, ({ kind, sightings }) => [kind, sightings[0]?.record]);
}

/** Splits `evidence` into chunks whose requests fit in `map_chunk_chars` and in `model_context_tokens`. */
export function createMapChunks(config: Config, prompt: SystemPrompt, evidence: readonly Evidence[]): Evidence[][] {
  const splitToFit = (chunk: Evidence[]): Evidence[][] =>
    chunk.length === 1 || countSpareTokens(createMapRequest(config, prompt, chunk), config) >= 0
      ? [chunk]
      : splitIntoSlices(chunk, Math.ceil(chunk.length / 2)).flatMap(splitToFit);
  const chunks = chunkEvidence(evidence, config.map_chunk_chars);
  return config.model_context_tokens === null ? chunks : chunks.flatMap(splitToFit);
}
