import * as z from 'zod';
import { DreamError } from '../base/errors.ts';
import type { Problem } from '../domain/run.ts';
import type { HomePaths } from '../base/paths.ts';
import type { Mode } from '../domain/config/integration.ts';
import type { Config } from '../domain/config.ts';
import type { Context } from '../domain/context.ts';
import { type Credentials, readStoredCredentials } from '../model/credentials.ts';
import { resolveDestination } from '../model/destination.ts';
import { parseConfigText } from '../config/load.ts';
import { detectAgents } from './hooks.ts';

const RECOMMENDED_MODE: Mode = 'active';

export interface ModelChoice {
  /** The settings that record the consent or the refusal. */
  settings: {
    model_backend?: Config['model_backend'];
    claude_use_api_key?: boolean | undefined;
    map_model?: string | undefined;
    reduce_model?: string | undefined;
    model_context_tokens?: number | undefined;
  };
  /** The credentials to store, or null to leave `.env` unchanged. */
  credentials: Credentials | null;
  /** The variables of the `openai` backend to store in `.env`. */
  variables?: Record<string, string>;
}

export interface SetupChoices extends ModelChoice {
  mode: Mode;
  learnsBetweenNights: boolean;
  enforcement: Config['enforcement'];
  agents: string[];
}

const explicitLearnSchema = z.object({ learn_between_nights: z.boolean() });
const explicitModeSchema = z.object({ optimistic_integration: z.object({ enabled: z.string().or(z.boolean()) }) });

/** Returns the defaults of setup. `useKey` is true for `--key`, false for `--no-key`, and undefined with neither. */
export function recommendChoices(context: Context, useKey: boolean | undefined): SetupChoices {
  const writtenConfig = parseConfigText(context.home);
  const hasExplicitMode = explicitModeSchema.safeParse(writtenConfig).success;
  return {
    ...recommendModel(context, useKey),
    mode: hasExplicitMode ? context.config.optimistic_integration.enabled : RECOMMENDED_MODE,
    learnsBetweenNights: explicitLearnSchema.safeParse(writtenConfig).data?.learn_between_nights ?? true,
    enforcement: context.config.enforcement,
    agents: detectAgents(context),
  };
}

/** A recorded refusal or another backend is retained, unless `useKey` is true. */
export function recommendModel(context: Context, useKey: boolean | undefined): ModelChoice {
  const { config, home } = context;
  const isApiBackend = config.model_backend === 'api';
  if (useKey === false) {
    const usesKey = isApiBackend || config.model_backend === 'openai';
    return {
      settings: { claude_use_api_key: false, ...(usesKey && { model_backend: 'none' }) },
      credentials: null,
    };
  }
  if (!(useKey ?? isApiBackend)) return { settings: {}, credentials: null };
  // An undefined value removes the setting.
  const settings = { model_backend: 'api', ...(useKey && { claude_use_api_key: undefined }) } as const;
  const destination = resolveDestination({ ...context, config: { ...config, model_backend: 'api' } });
  if (destination.backend !== 'api') return { settings: useKey ? settings : {}, credentials: null };
  // Scheduled runs load no shell profile, so the shell's credentials are stored. They never replace another stored key.
  const storedCredentials = readStoredCredentials(home);
  const shouldStore =
    storedCredentials.key === null || (storedCredentials.key === destination.key && storedCredentials.baseUrl === null);
  return { settings, credentials: shouldStore ? { key: destination.key, baseUrl: destination.baseUrl } : null };
}

/** Throws if the `claude` program is not installed. It gets no API key, which it would prefer to its login. */
export function chooseSubscription(context: Context): ModelChoice {
  const problem = findSubscriptionProblem(context);
  if (problem) throw new DreamError(problem.code, problem.message, problem.fix);
  return { settings: { model_backend: 'claude', claude_use_api_key: false }, credentials: null };
}

export function findSubscriptionProblem(context: Context): Problem | null {
  const destination = resolveDestination({ ...context, config: { ...context.config, model_backend: 'claude' } });
  return 'problem' in destination ? destination.problem : null;
}

export function hasStoredKey(home: HomePaths): boolean {
  return readStoredCredentials(home).key !== null;
}
