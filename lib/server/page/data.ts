import { signal } from '@preact/signals';
import { useEffect, useState } from 'preact/hooks';
import { type ErrorDetails, toErrorDetails } from '../../base/errors.ts';
import type { ServerRevision } from '../api/overview.ts';
import { sendRequest } from './client.ts';

const IDLE_POLL_INTERVAL_MS = 3000;
const RUNNING_POLL_INTERVAL_MS = 500;

export const serverRevision = signal<ServerRevision | null>(null);
/** Set while the server is unreachable or rejects the token. */
export const connectionError = signal<ErrorDetails | null>(null);

export interface LoadState<T> {
  data?: T;
  error?: ErrorDetails;
}

export async function pollRevision(): Promise<void> {
  try {
    const next = await sendRequest<ServerRevision>('GET', '/pulse');
    const previous = serverRevision.value;
    // A run may end between the server's reads of `running` and `revision`.
    if (next.revision !== previous?.revision || next.running !== previous.running) serverRevision.value = next;
    connectionError.value = null;
  } catch (error) {
    connectionError.value = toErrorDetails(error);
  }
}

/** Polls the revision, so that the page updates when a run, a command or another tab changes the home. */
export function watchHome(): void {
  const scheduleNextPoll = (): unknown =>
    setTimeout(watchHome, serverRevision.value?.running ? RUNNING_POLL_INTERVAL_MS : IDLE_POLL_INTERVAL_MS);
  if (document.hidden && serverRevision.value) scheduleNextPoll();
  else void pollRevision().then(scheduleNextPoll);
}

/** Refetches when `path` or the revision changes. Returns the previous response until the next one arrives. */
export function useApi<T>(path: string): LoadState<T> {
  const [loadState, setLoadState] = useState<LoadState<T>>({});
  const revision = serverRevision.value?.revision;
  useEffect(() => {
    let isCurrent = true;
    sendRequest<T>('GET', path).then(
      (data) => isCurrent && setLoadState({ data }),
      (error: unknown) => isCurrent && setLoadState({ error: toErrorDetails(error) }),
    );
    return () => {
      isCurrent = false;
    };
  }, [path, revision]);
  return loadState;
}
