import { OpenAI } from 'openai';
import * as z from 'zod';
import { validateValue } from '../../../base/json.ts';
import type { Context } from '../../../domain/context.ts';
import { isSameUrl } from '../../credentials.ts';
import { createModelProblem } from '../../failures.ts';
import { type AttemptResult, type BackendRequest, type ModelBackend, NO_USAGE } from '../../request.ts';
import { createSdkFetch, sendSdkRequest, unsetHeaders } from '../../sdk-request.ts';
import {
  isLoopbackUrl,
  isSelfHosted,
  OPENAI_DEFAULT_URL,
  type OpenaiCredentials,
  readExportedOpenaiCredentials,
} from './credentials.ts';

const FIXES_BY_CODE: Record<string, string> = {
  api_key_rejected: 'Correct OPENAI_API_KEY in `.env` in the home, or in the environment.',
  api_forbidden: "Check the key's permissions.",
  api_billing: "Add credit to the key's account, or raise its limit.",
  model_not_found: 'Check map_model, reduce_model and OPENAI_BASE_URL, which usually ends in /v1.',
  api_overloaded: "The next run retries. If it persists, check the server's log or status page.",
  api_unreachable: 'Check that the server is running, and check the network and OPENAI_BASE_URL.',
  api_bad_reply: 'Check OPENAI_BASE_URL and any proxy in between.',
};

const choiceSchema = z.object({
  finish_reason: z.string().nullish(),
  message: z.object({ content: z.string().nullish(), refusal: z.string().nullish() }),
});
const completionSchema = z.object({
  choices: z.tuple([choiceSchema], choiceSchema),
  usage: z.object({ prompt_tokens: z.number().min(0), completion_tokens: z.number().min(0) }).nullish(),
});

/** Uses Chat Completions, which every OpenAI-compatible server implements. */
export function createOpenaiBackend(context: Context, credentials: OpenaiCredentials): ModelBackend {
  const client = createClient(context, credentials);
  return async (request) => {
    const result = await sendSdkRequest(OpenAI, async (options) =>
      parseCompletion(await client.chat.completions.create(buildParams(request, credentials), options)),
    );
    if (result.kind === 'text') return result;
    const { problem } = result;
    return { ...result, problem: { ...problem, fix: FIXES_BY_CODE[problem.code] ?? problem.fix } };
  };
}

function createClient(context: Context, { key, baseUrl }: OpenaiCredentials): OpenAI {
  const { env, config } = context;
  // The SDK adds the shell's account ids and headers, which belong to the shell's base URL only.
  const isShellUrl = isSameUrl(baseUrl, readExportedOpenaiCredentials(env).baseUrl ?? OPENAI_DEFAULT_URL);
  return new OpenAI({
    // The SDK requires a key even when the header is removed.
    apiKey: key ?? 'none',
    adminAPIKey: null,
    ...(!isShellUrl && { organization: null, project: null }),
    baseURL: baseUrl,
    defaultHeaders: {
      ...(!isShellUrl && unsetHeaders(env.OPENAI_CUSTOM_HEADERS)),
      ...(key === null && { Authorization: null }),
    },
    timeout: Math.ceil(config.model_timeout_seconds * 1000),
    // Each attempt is reserved against the caps, so the SDK must not retry.
    maxRetries: 0,
    logLevel: 'off',
    // A proxy would take the text off the machine.
    fetch: createSdkFetch(context, { bypassProxy: isLoopbackUrl(baseUrl) }),
  });
}

function buildParams(
  { model, system, input, schema, maxTokens, effort }: BackendRequest,
  credentials: OpenaiCredentials,
): OpenAI.ChatCompletionCreateParamsNonStreaming {
  return {
    model,
    messages: [
      { role: 'system', content: system },
      { role: 'user', content: input },
    ],
    response_format: { type: 'json_schema', json_schema: { name: 'response', strict: true, schema } },
    // OpenAI's reasoning models reject `max_tokens`, and some local servers read nothing else.
    ...(isSelfHosted(credentials) ? { max_tokens: maxTokens } : { max_completion_tokens: maxTokens }),
    ...(effort && { reasoning_effort: effort }),
  };
}

function parseCompletion(body: unknown): AttemptResult {
  const parsed = validateValue(body, completionSchema);
  // `sendSdkRequest` reports the error as `api_bad_reply`.
  if (!parsed.ok) throw new Error(parsed.problem);
  const { choices, usage } = parsed.value;
  const [{ finish_reason, message }] = choices;
  const billing = usage
    ? { usage: { inputTokens: usage.prompt_tokens, outputTokens: usage.completion_tokens } }
    : { usage: NO_USAGE, isUsageUnknown: true };
  if (finish_reason === 'length')
    return { kind: 'truncated', problem: createModelProblem('model_truncated'), ...billing };
  if (finish_reason === 'content_filter' || message.refusal)
    return { kind: 'refused', problem: createModelProblem('model_refused'), ...billing };
  return { kind: 'text', text: message.content ?? '', ...billing };
}
