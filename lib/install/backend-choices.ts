// The setup choices for the `openai` and `codex` backends, whose model names differ from the defaults.
import { DreamError } from '../base/errors.ts';
import type { Config } from '../domain/config.ts';
import type { Context } from '../domain/context.ts';
import { findClientExecutable, findExecutable } from '../model/client-executable.ts';
import { isSameUrl } from '../model/credentials.ts';
import { createModelProblem } from '../model/failures.ts';
import { createUnknownPriceProblem, findPrice } from '../model/prices.ts';
import { CODEX_DEFAULT_MODEL } from '../model/providers/codex-cli/provider.ts';
import {
  isSelfHosted,
  OPENAI_DEFAULT_URL,
  readExportedOpenaiCredentials,
  readStoredOpenaiCredentials,
  toOpenaiVariables,
  validateOpenaiCredentials,
} from '../model/providers/openai/credentials.ts';
import type { ModelChoice } from './choices.ts';

export const LOCAL_CONTEXT_TOKENS = 16_384;
const LOCAL_SERVERS = [
  { program: 'ollama', name: 'Ollama', baseUrl: 'http://localhost:11434/v1' },
  { program: 'llama-server', name: 'llama.cpp', baseUrl: 'http://localhost:8080/v1' },
  { program: 'lms', name: 'LM Studio', baseUrl: 'http://localhost:1234/v1' },
];

export interface BackendOptions {
  model?: string | undefined;
  baseUrl?: string | undefined;
  contextTokens?: number | undefined;
}

/** The OpenAI-compatible servers that `.env`, the environment and PATH indicate, in that order. Connects to none. */
export function findOpenaiServers(context: Context): { name: string; baseUrl: string }[] {
  const configuredServers = [
    { name: 'stored', ...readStoredOpenaiCredentials(context.home) },
    { name: 'exported', ...readExportedOpenaiCredentials(context.env) },
  ].flatMap(({ name, key, baseUrl }) => ((key ?? baseUrl) ? [{ name, baseUrl: baseUrl ?? OPENAI_DEFAULT_URL }] : []));
  return [...configuredServers, ...LOCAL_SERVERS.filter(({ program }) => findExecutable(context, program))];
}

/** The stored or exported key that is paired with `baseUrl`. */
export function findOpenaiKey({ home, env }: Context, baseUrl: string): string | null {
  const pairs = [readStoredOpenaiCredentials(home), readExportedOpenaiCredentials(env)];
  return pairs.find((pair) => pair.key && isSameUrl(pair.baseUrl ?? OPENAI_DEFAULT_URL, baseUrl))?.key ?? null;
}

export function chooseOpenai(context: Context, options: BackendOptions): ModelChoice {
  const baseUrl = options.baseUrl ?? findOpenaiServers(context)[0]?.baseUrl ?? OPENAI_DEFAULT_URL;
  const credentials = { baseUrl, key: findOpenaiKey(context, baseUrl) };
  const problem = validateOpenaiCredentials(credentials);
  if (problem) throw new DreamError(problem.code, problem.message, problem.fix);
  const isCurrentBackend = context.config.model_backend === 'openai';
  if (!options.model && !isCurrentBackend)
    throw new DreamError('usage', 'Expected --model with --backend openai, got none.', 'Add --model <name>.');
  const model = options.model ?? context.config.reduce_model;
  if (!isSelfHosted(credentials) && !findPrice(context.config, model)) {
    const { code, message, fix } = createUnknownPriceProblem(model);
    throw new DreamError(code, message, fix);
  }
  const contextTokens = isCurrentBackend || !isSelfHosted(credentials) ? undefined : LOCAL_CONTEXT_TOKENS;
  return {
    settings: buildSettings('openai', { ...options, contextTokens: options.contextTokens ?? contextTokens }),
    credentials: null,
    variables: toOpenaiVariables(credentials),
  };
}

/** Throws if the `codex` program is not installed. */
export function chooseCodex(context: Context, options: BackendOptions): ModelChoice {
  if (!findClientExecutable(context, 'codex')) {
    const { code, message, fix } = createModelProblem('codex_not_found');
    throw new DreamError(code, message, fix);
  }
  const model = options.model ?? (context.config.model_backend === 'codex' ? undefined : CODEX_DEFAULT_MODEL);
  return { settings: buildSettings('codex', { ...options, model }), credentials: null };
}

/** When `choice` leaves `openai` or `codex`, removes the model settings that were written for that backend. */
export function resetModelSettings<T extends ModelChoice>({ model_backend }: Config, choice: T): T {
  const isLeaving = (choice.settings.model_backend ?? model_backend) !== model_backend;
  if (!isLeaving || (model_backend !== 'openai' && model_backend !== 'codex')) return choice;
  const removedSettings = { map_model: undefined, reduce_model: undefined, model_context_tokens: undefined };
  return { ...choice, settings: { ...removedSettings, ...choice.settings } };
}

function buildSettings(backend: 'openai' | 'codex', { model, contextTokens }: BackendOptions): ModelChoice['settings'] {
  return {
    model_backend: backend,
    ...(model && { map_model: model, reduce_model: model }),
    ...(contextTokens !== undefined && { model_context_tokens: contextTokens }),
  };
}
