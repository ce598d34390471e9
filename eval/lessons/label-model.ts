// A stand-in for the model that copies its responses from the labels. It measures the pipeline, not a model.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readStreamText } from 'node:stream/consumers';
import * as z from 'zod';
import type { EnvironmentVariables } from '../../lib/base/environment.ts';

const CHARS_PER_TOKEN = 4;
const RATING = { type: 'preference', confidence: 8 };

const bodySchema = z.object({ messages: z.tuple([z.object({ content: z.string() })]) });
const entriesSchema = z.array(z.object({ id: z.string(), content: z.string() }));
const inputSchema = z.object({
  evidence: z.array(z.object({ id: z.string(), text: z.string() })).optional(),
  new_candidates: entriesSchema.optional(),
  learnings: entriesSchema.default([]),
});
type ModelInput = z.infer<typeof inputSchema>;

/** Returns the labeled lessons that the evidence `text` states. */
type LessonFinder = (text: string) => string[];

export interface LabelModel extends AsyncDisposable {
  /** The variables that direct the product to this server. */
  apiEnv: EnvironmentVariables;
  bodies: string[];
}

export async function startLabelModel(findLessons: LessonFinder): Promise<LabelModel> {
  const bodies: string[] = [];
  const server = createServer((request, response) => {
    void readStreamText(request).then((body) => {
      bodies.push(body);
      const text = JSON.stringify(createResponse(parseModelInput(body), findLessons));
      // The usage is estimated, so that the spend caps apply.
      const usage = { input_tokens: estimateTokens(body), output_tokens: estimateTokens(text) };
      const message = { content: [{ type: 'text', text }], stop_reason: 'end_turn', usage };
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(message));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const ANTHROPIC_BASE_URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    apiEnv: { ANTHROPIC_BASE_URL, ANTHROPIC_API_KEY: 'dummy-key' },
    bodies,
    [Symbol.asyncDispose]: () => server[Symbol.asyncDispose](),
  };
}

export function parseModelInput(body: string): ModelInput {
  return inputSchema.parse(JSON.parse(bodySchema.parse(JSON.parse(body)).messages[0].content));
}

export function getRequestName({ evidence, new_candidates }: ModelInput): string {
  return evidence ? 'map' : new_candidates ? 'reduce' : 'consolidate';
}

function estimateTokens(text: string): number {
  return Math.ceil(text.length / CHARS_PER_TOKEN);
}

function createResponse({ evidence, new_candidates, learnings }: ModelInput, findLessons: LessonFinder): object {
  if (evidence) {
    const candidates = evidence.flatMap(({ id, text }) =>
      findLessons(text).map((content) => ({ evidence: [id], content, ...RATING })),
    );
    return { candidates };
  }
  if (!new_candidates) return { changes: [], summary: 'No changes.' };
  const proposals = [...Map.groupBy(new_candidates, ({ content }) => content)].map(([content, group]) => {
    const target = learnings.find((learning) => learning.content === content)?.id;
    return {
      ...(target ? { kind: 'verify', target, content: null } : { kind: 'add', target: null, content }),
      ...RATING,
      category: null,
      trigger: null,
      mistake: null,
      scope: 'project',
      candidates: group.map(({ id }) => id),
      justification: 'Copied from the labels.',
    };
  });
  return { proposals, dismissed: [] };
}
