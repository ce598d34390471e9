import { DreamError, type ErrorDetails } from '../../base/errors.ts';

// Moves the token from the URL to `localStorage`: it stays out of history and screenshots, and other tabs can read it.
const urlToken = new URLSearchParams(location.search).get('token');
if (urlToken) {
  localStorage.setItem('token', urlToken);
  history.replaceState(null, '', `/${location.hash}`);
}

export async function sendRequest<T>(method: 'GET' | 'POST' | 'PATCH', path: string, body?: object): Promise<T> {
  const headers = { authorization: `Bearer ${localStorage.getItem('token')}`, 'content-type': 'application/json' };
  const request = new Request(`/api${path}`, { method, headers, ...(body && { body: JSON.stringify(body) }) });
  const response = await fetch(request).catch(() => {
    throw new DreamError('offline', 'The server has stopped.', 'Run `dream serve` again, and open its new link.');
  });
  if (response.ok) return (await response.json()) as T;
  const { code, message, fix } = ((await response.json()) as { error: ErrorDetails }).error;
  throw new DreamError(code, message, fix);
}
