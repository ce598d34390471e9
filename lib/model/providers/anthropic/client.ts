import { Anthropic } from '@anthropic-ai/sdk';
import type { EnvironmentVariables } from '../../../base/environment.ts';
import type { Context } from '../../../domain/context.ts';
import { type Credentials, DEFAULT_BASE_URL, isSameUrl, readShellBaseUrl } from '../../credentials.ts';
import { buildMessageParams, parseMessage } from './message.ts';
import type { ModelBackend } from '../../request.ts';
import { createSdkFetch, sendSdkRequest, unsetHeaders } from '../../sdk-request.ts';

/** The SDK adds the shell's ANTHROPIC_CUSTOM_HEADERS, which may contain a token. This unsets them for any other URL. */
function getHeaderOverrides(env: EnvironmentVariables, baseUrl: string): Record<string, undefined> {
  if (isSameUrl(baseUrl, readShellBaseUrl(env) ?? DEFAULT_BASE_URL)) return {};
  return unsetHeaders(env.ANTHROPIC_CUSTOM_HEADERS);
}

export function createApiClient(context: Context, { key, baseUrl }: Credentials): Anthropic {
  const { env, config } = context;
  return new Anthropic({
    apiKey: key,
    authToken: null,
    baseURL: baseUrl,
    defaultHeaders: getHeaderOverrides(env, baseUrl),
    timeout: Math.ceil(config.model_timeout_seconds * 1000),
    // Each attempt is reserved against the caps, so the SDK must not retry.
    maxRetries: 0,
    logLevel: 'off',
    openTelemetry: false,
    fetch: createSdkFetch(context),
  });
}

export function createApiBackend(client: Anthropic): ModelBackend {
  return (request) =>
    sendSdkRequest(Anthropic, async (options) =>
      parseMessage(await client.messages.create(buildMessageParams(request), options)),
    );
}
