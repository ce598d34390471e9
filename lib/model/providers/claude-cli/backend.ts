import { join } from 'node:path';
import { execa } from 'execa';
import * as z from 'zod';
import { parseJson } from '../../../base/json.ts';
import { createDirectory } from '../../../base/write.ts';
import type { Context } from '../../../domain/context.ts';
import { isStartupFailure } from './client-exit.ts';
import { createModelProblem, classifyHttpError } from '../../failures.ts';
import { usageSchema } from '../anthropic/message.ts';
import { type AttemptResult, type ModelBackend, NO_USAGE, type BackendRequest } from '../../request.ts';

const UNSENT_ERROR_PATTERN = /not logged in|\/login|ECONNREFUSED|connection ?refused|ENOTFOUND|EAI_AGAIN|ENETUNREACH/i;

type ClientContext = Pick<Context, 'home' | 'config' | 'env'>;

const resultSchema = z.object({
  subtype: z.string(),
  is_error: z.boolean(),
  result: z.string().optional(),
  structured_output: z.unknown().optional(),
  stop_reason: z.string().nullish(),
  api_error_status: z.number().nullish(),
  usage: usageSchema,
});

/** Runs the user's `claude` with no tools, hooks, instruction files or transcript. The client manages its own login. */
export function createClaudeBackend(context: ClientContext, executablePath: string): ModelBackend {
  return (request) => runClaude(context, executablePath, request);
}

async function runClaude(
  { home, config, env }: ClientContext,
  executablePath: string,
  request: BackendRequest,
): Promise<AttemptResult> {
  // An empty directory outside any repository, so that the client adds no project context to the prompt.
  const cwd = join(home.cache, 'claude');
  createDirectory(cwd);
  const subprocess = await execa(executablePath, buildArguments(request), {
    cwd,
    input: buildPrompt(request),
    env: {
      ...env,
      DREAMING_INTERNAL: '1',
      CLAUDE_CODE_DISABLE_ATTACHMENTS: '1',
      CLAUDE_CODE_MAX_RETRIES: String(config.model_retries),
      CLAUDE_CODE_MAX_OUTPUT_TOKENS: String(request.maxTokens),
    },
    extendEnv: false,
    timeout: config.model_timeout_seconds * 1000,
    reject: false,
  });
  if (subprocess.timedOut)
    return { kind: 'unavailable', problem: createModelProblem('api_timeout'), usage: NO_USAGE, isUsageUnknown: true };
  const parsed = parseJson(subprocess.stdout ?? '', resultSchema);
  if (parsed.ok) return toAttemptResult(parsed.value);
  const detail = subprocess.stderr || subprocess.stdout || subprocess.code || `exit code ${subprocess.exitCode}`;
  return {
    kind: 'unavailable',
    problem: createModelProblem('claude_failed', detail),
    usage: NO_USAGE,
    isUsageUnknown: !isStartupFailure(subprocess.exitCode, subprocess.signal, detail),
  };
}

function buildArguments({ system, schema, model, effort }: BackendRequest): string[] {
  return [
    ['-p', '--safe-mode', '--tools', '', '--no-session-persistence', '--strict-mcp-config'],
    // The user's `language`, `outputStyle`, `fallbackModel` and `env` would change the response or its destination.
    ['--setting-sources', ''],
    ['--system-prompt', system, '--json-schema', JSON.stringify(schema), '--output-format', 'json'],
    ['--model', model, ...(effort ? ['--effort', effort] : [])],
  ].flat();
}

// The client reads and sends any file named after an `@`, and runs a prompt that starts with `/` as a command.
function buildPrompt({ input }: BackendRequest): string {
  return `The input follows. In it, \\u0040 stands for the at sign.\n${input.replaceAll('@', '\\u0040')}`;
}

// The exit code and `subtype` are not sufficient: both report success for prose without structured output.
function toAttemptResult(result: z.infer<typeof resultSchema>): AttemptResult {
  const { usage, stop_reason, api_error_status, result: message = result.subtype } = result;
  if (!result.is_error && result.structured_output !== undefined) {
    return { kind: 'text', text: JSON.stringify(result.structured_output), usage };
  }
  if (stop_reason === 'refusal') return { kind: 'refused', problem: createModelProblem('model_refused'), usage };
  if (stop_reason === 'max_tokens' || /output token maximum/.test(message)) {
    return { kind: 'truncated', problem: createModelProblem('model_truncated'), usage };
  }
  if (!result.is_error || result.subtype === 'error_max_structured_output_retries') {
    return { kind: 'invalid', problem: createModelProblem('model_bad_answer', 'structured_output is missing'), usage };
  }
  // The client has already retried.
  if (api_error_status && api_error_status !== 401)
    return { ...classifyHttpError(api_error_status, message), retryInMs: undefined, usage };
  // The client reports no usage for a request whose connection was lost.
  const isUsageUnknown = !api_error_status && !UNSENT_ERROR_PATTERN.test(message);
  return { kind: 'unavailable', problem: createModelProblem('claude_failed', message), usage, isUsageUnknown };
}
