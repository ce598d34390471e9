// Transport and error handling for the Anthropic and OpenAI SDKs, which have the same options and error classes.
import { EnvHttpProxyAgent } from 'undici';
import { toErrorDetails } from '../base/errors.ts';
import type { Context } from '../domain/context.ts';
import { readVariable } from './env-file.ts';
import { classifyHttpError, createModelProblem } from './failures.ts';
import { type AttemptResult, NO_USAGE } from './request.ts';
import { createFetch, type Transmission } from './transport.ts';

type ErrorClass<T = Error> = new (...parameters: never[]) => T;

interface SdkErrorClasses {
  APIError: ErrorClass<Error & { status: unknown; headers: unknown }>;
  APIConnectionError: ErrorClass<Error & { status: unknown }>;
  APIConnectionTimeoutError: ErrorClass<Error & { status: unknown }>;
}

export function createSdkFetch(context: Context, { bypassProxy = false } = {}): typeof globalThis.fetch {
  const readProxyVariable = (name: string): string =>
    context.env[name.toLowerCase()] ?? readVariable(context, name) ?? '';
  const dispatcher = new EnvHttpProxyAgent({
    httpProxy: readProxyVariable('HTTP_PROXY'),
    httpsProxy: readProxyVariable('HTTPS_PROXY'),
    noProxy: bypassProxy ? '*' : readProxyVariable('NO_PROXY'),
    // Some proxies accept only CONNECT, also for an `http:` base URL.
    proxyTunnel: true,
    // undici's default of five minutes would abort a long response.
    headersTimeout: 0,
    bodyTimeout: 0,
  });
  return createFetch(dispatcher) as unknown as typeof globalThis.fetch;
}

/** The `defaultHeaders` that unset each header in `headerLines`, which has one `name: value` per line. */
export function unsetHeaders(headerLines = ''): Record<string, undefined> {
  const headerNames = headerLines.match(/^[^:\n]*(?=:)/gm) ?? [];
  return Object.fromEntries(headerNames.map((name) => [name.trim(), undefined]));
}

/** Runs `send`, which makes one billable request with `options`. A failure reports whether it may have been billed. */
export async function sendSdkRequest<T>(
  sdk: SdkErrorClasses,
  send: (options: { fetchOptions: object }) => Promise<T>,
): Promise<T | AttemptResult> {
  const transmission: Transmission = { isSent: false };
  try {
    return await send({ fetchOptions: { transmission } });
  } catch (error) {
    if (!transmission.isSent) {
      const problem = createModelProblem('api_unreachable', getRootCauseMessage(transmission.connectError ?? error));
      return { kind: 'unavailable', problem, usage: NO_USAGE, retryInMs: 0 };
    }
    const hasErrorStatus = error instanceof sdk.APIError && typeof error.status === 'number';
    return hasErrorStatus ? classifySdkError(sdk, error) : { ...classifySdkError(sdk, error), isUsageUnknown: true };
  }
}

export function classifySdkError(sdk: SdkErrorClasses, error: unknown): AttemptResult {
  const unavailable = { kind: 'unavailable', usage: NO_USAGE } as const;
  if (error instanceof sdk.APIConnectionTimeoutError && !/connect timeout/i.test(getRootCauseMessage(error))) {
    return { ...unavailable, problem: createModelProblem('api_timeout') };
  }
  if (error instanceof sdk.APIConnectionError) {
    return { ...unavailable, problem: createModelProblem('api_unreachable', getRootCauseMessage(error)), retryInMs: 0 };
  }
  if (error instanceof sdk.APIError && typeof error.status === 'number') {
    const retryAfterSeconds = Number((error.headers as Headers | undefined)?.get('retry-after'));
    return classifyHttpError(error.status, error.message, (retryAfterSeconds || 0) * 1000);
  }
  return { ...unavailable, problem: createModelProblem('api_bad_reply', getRootCauseMessage(error)), retryInMs: 0 };
}

function getRootCauseMessage(error: unknown): string {
  return (
    (error instanceof Error && error.cause ? getRootCauseMessage(error.cause) : '') || toErrorDetails(error).message
  );
}
