import { DreamError } from '../../base/errors.ts';
import { MIN_CONTEXT_TOKENS } from '../../domain/config/model.ts';
import type { Context } from '../../domain/context.ts';
import { chooseCodex, chooseOpenai, findOpenaiServers } from '../../install/backend-choices.ts';
import type { ModelChoice } from '../../install/choices.ts';
import { findClientExecutable } from '../../model/client-executable.ts';
import { formatUrl } from '../../model/credentials.ts';
import type { SetupFlags } from './run.ts';

/** Null without `--backend`. */
export function chooseBackendFromFlags(context: Context, flags: SetupFlags): ModelChoice | null {
  const { backend, model, baseUrl, contextTokens } = flags;
  const createUsageError = (message: string): DreamError =>
    new DreamError('usage', message, 'See `dream setup --help`.');
  if (baseUrl !== undefined && backend !== 'openai')
    throw createUsageError(`Expected --backend openai with --base-url, got ${backend ?? 'none'}.`);
  if (!backend && (model ?? contextTokens) !== undefined)
    throw createUsageError('Expected --backend with --model or --context-tokens, got none.');
  if (contextTokens !== undefined && !isContextSize(contextTokens))
    throw createUsageError(
      `Expected --context-tokens to be an integer of at least ${MIN_CONTEXT_TOKENS}, got ${contextTokens}.`,
    );
  if (!backend) return null;
  const options = { model, baseUrl, contextTokens: contextTokens ? Number(contextTokens) : undefined };
  return backend === 'codex' ? chooseCodex(context, options) : chooseOpenai(context, options);
}

export function isContextSize(value = ''): boolean {
  return Number.isSafeInteger(Number(value)) && Number(value) >= MIN_CONTEXT_TOKENS;
}

/** The commands that select each backend that was found and is not in use. */
export function formatBackendOffers(context: Context): string[] {
  const { model_backend } = context.config;
  const servers = model_backend === 'openai' ? [] : findOpenaiServers(context);
  const hasCodex = model_backend !== 'codex' && findClientExecutable(context, 'codex') !== null;
  const commands = [
    ...(hasCodex ? ['  dream setup --backend codex'] : []),
    ...servers.map(
      ({ name, baseUrl }) =>
        `  dream setup --backend openai --base-url ${formatUrl(baseUrl)} --model <name>  # ${name}`,
    ),
  ];
  return commands.length > 0 ? ['Other model backends were found. To use one:', ...commands] : [];
}
