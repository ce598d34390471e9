import type { Problem } from '../domain/run.ts';
import { truncateEnd, collapseWhitespace } from '../text/truncate.ts';
import { sanitizeText } from '../text/redact.ts';
import { type AttemptResult, NO_USAGE } from './request.ts';

const MAX_DETAIL_CHARS = 200;
// A gateway failed or timed out after forwarding the request, so the request may have been billed.
const GATEWAY_STATUSES = new Set([502, 504, 520, 524]);
const RETRY_NOTICE = 'The next run retries.';
const PROBLEM_TEXTS = {
  api_key_rejected: ['The API rejected the key', 'Store a valid key with `dream setup --key`.'],
  api_forbidden: ['The API denied access', "Check the key's workspace and permissions in the Claude Console."],
  api_billing: [
    'The account is out of credit or at its spend limit',
    'Add credit or raise the limit in the Claude Console.',
  ],
  model_not_found: [
    'The API did not find the model or endpoint',
    'Check map_model, reduce_model and ANTHROPIC_BASE_URL.',
  ],
  api_bad_request: [
    'The API rejected the request',
    'Check that the model supports structured output and your model_effort and max_output_tokens.',
  ],
  api_rate_limited: ['The API rate limit was exceeded', `${RETRY_NOTICE} If it persists, lower model_concurrency.`],
  api_overloaded: ['The API is overloaded or failing', `${RETRY_NOTICE} If it persists, see status.claude.com.`],
  api_unreachable: ['The API could not be reached', 'Check the network, HTTPS_PROXY and ANTHROPIC_BASE_URL.'],
  api_timeout: ['The model request timed out', `${RETRY_NOTICE} If it persists, raise model_timeout_seconds.`],
  api_bad_reply: [
    'The response did not have the format of the API',
    'Check ANTHROPIC_BASE_URL and any proxy in between.',
  ],
  model_bad_answer: [
    "The model's response did not match the requested schema",
    `${RETRY_NOTICE} If it persists, choose a model that supports structured output.`,
  ],
  model_refused: ['The model refused to answer', `${RETRY_NOTICE} If it persists, choose another model.`],
  model_truncated: ["The model's response was truncated", 'Raise max_output_tokens, or lower model_effort.'],
  claude_not_found: ['The `claude` program was not found', 'Run `dream config set claude_path <its full path>`.'],
  claude_failed: ['`claude -p` failed', 'Run `claude auth status`, and check that `claude -p hello` answers.'],
  codex_not_found: ['The `codex` program was not found', 'Run `dream config set codex_path <its full path>`.'],
  codex_failed: ['`codex exec` failed', 'Run `codex login status`, and check that `codex exec hello` answers.'],
  model_context_exceeded: [
    'The request does not fit in model_context_tokens',
    "Raise the server's context size and model_context_tokens, or shorten instructions.md.",
  ],
  no_canned_response: ['There is no usable canned response', 'Add that file, or run `--offline` without a directory.'],
} as const;

/** `detail` is untrusted text, such as the server's error message. */
export function createModelProblem(code: keyof typeof PROBLEM_TEXTS, detail = ''): Problem {
  const [cause, fix] = PROBLEM_TEXTS[code];
  const safeDetail = truncateEnd(collapseWhitespace(sanitizeText(detail)), MAX_DETAIL_CHARS);
  return { code, severity: 'red', message: safeDetail ? `${cause}: ${safeDetail}` : `${cause}.`, fix };
}

/** Maps the HTTP error `status` to a failure, and marks it as retryable or fatal. */
export function classifyHttpError(status: number, detail: string, retryInMs = 0): AttemptResult {
  const createUnavailableResult = (code: keyof typeof PROBLEM_TEXTS): AttemptResult => ({
    kind: 'unavailable',
    problem: createModelProblem(code, detail),
    usage: NO_USAGE,
  });
  const isBillingError = status < 500 && /spend.limit|usage limit|credit balance|current quota/i.test(detail);
  if (status === 402 || isBillingError) return { ...createUnavailableResult('api_billing'), isFatal: true };
  if (status === 401) return { ...createUnavailableResult('api_key_rejected'), isFatal: true };
  if (status === 403) return { ...createUnavailableResult('api_forbidden'), isFatal: true };
  if (status === 404) return { ...createUnavailableResult('model_not_found'), isFatal: true };
  if (status === 429) return { ...createUnavailableResult('api_rate_limited'), retryInMs };
  if (status >= 500 || status === 408 || status === 409)
    return { ...createUnavailableResult('api_overloaded'), retryInMs, isUsageUnknown: GATEWAY_STATUSES.has(status) };
  return { kind: 'invalid', problem: createModelProblem('api_bad_request', detail), usage: NO_USAGE };
}
