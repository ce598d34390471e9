import { setTimeout } from 'node:timers/promises';
import { type Dispatcher, fetch, type RequestInit, type Response } from 'undici';

const NETWORK_TIMEOUT_MS = 120_000;
const NETWORK_POLL_INTERVAL_MS = 3000;
// ECONNREFUSED is absent: a host that refuses a connection is reachable.
const OFFLINE_ERROR_CODES = new Set([
  'EADDRNOTAVAIL',
  'EAI_AGAIN',
  'EHOSTDOWN',
  'EHOSTUNREACH',
  'ENETDOWN',
  'ENETUNREACH',
  'ENOTFOUND',
  'ETIMEDOUT',
  'UND_ERR_CONNECT_TIMEOUT',
]);

/** The progress of one request. The SDK's errors do not indicate whether it reached a connection. */
export interface Transmission {
  /** False as long as no byte of the request was written, so that it cannot have been billed. */
  isSent: boolean;
  /** The last error from connecting. */
  connectError?: unknown;
}

type Fetch = (url: string, init: RequestInit & { transmission?: Transmission }) => Promise<Response>;

/**
 * A `fetch` that updates `init.transmission`, and retries an unsent request while the network is down, as it is just
 * after a machine wakes. All requests share one `networkTimeoutMs`, which resets after a response.
 */
export function createFetch(
  dispatcher: Dispatcher,
  networkTimeoutMs = NETWORK_TIMEOUT_MS,
  pollIntervalMs = NETWORK_POLL_INTERVAL_MS,
): Fetch {
  let deadline: number | undefined;
  return async (url, { transmission = { isSent: false }, ...init }) => {
    for (;;) {
      try {
        const response = await fetch(url, { ...init, dispatcher: trackTransmission(dispatcher, transmission) });
        deadline = undefined;
        return response;
      } catch (error) {
        if (transmission.isSent) throw error;
        transmission.connectError = error;
        if (!isOfflineError(error)) throw error;
        deadline ??= performance.now() + networkTimeoutMs;
        if (performance.now() >= deadline) throw error;
        await setTimeout(pollIntervalMs, undefined, { signal: init.signal ?? undefined });
      }
    }
  };
}

// undici calls `onRequestStart` once the connection, with any proxy tunnel and TLS handshake, is established.
function trackTransmission(dispatcher: Dispatcher, transmission: Transmission): Dispatcher {
  return dispatcher.compose((dispatch) => (options, handler) => {
    const onRequestStart = handler.onRequestStart?.bind(handler);
    handler.onRequestStart = (controller, context) => {
      transmission.isSent = true;
      onRequestStart?.(controller, context);
    };
    return dispatch(options, handler);
  });
}

function isOfflineError(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  // One error per address: `localhost` may be unavailable over IPv6 and refuse over IPv4.
  if (error instanceof AggregateError) return error.errors.every(isOfflineError);
  return ('code' in error && OFFLINE_ERROR_CODES.has(String(error.code))) || isOfflineError(error.cause);
}
