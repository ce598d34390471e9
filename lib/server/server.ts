import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import type { Environment } from '../base/environment.ts';
import { DreamError, getErrnoCode } from '../base/errors.ts';
import { stopRun } from '../operations/runs.ts';
import { readRuns } from '../runs/storage.ts';
import { LOOPBACK_ADDRESS, requireSameOrigin, setSecurityHeaders, requireToken } from './access.ts';
import { createApi } from './api/api.ts';
import { buildAssets } from './assets.ts';
import { sendErrorResponse } from './errors.ts';

export interface ReviewServer {
  /** Includes the token. */
  url: string;
  /** Single-use redirect to `url`. For use in process arguments, which other users of the machine can read. */
  ticketUrl: string;
  port: number;
  token: string;
  /** Also stops a run that the page started. */
  close: () => void;
}

/** Listens on `requestedPort` of the loopback address. 0 selects any free port. */
export async function startServer(environment: Environment, requestedPort: number): Promise<ReviewServer> {
  const [token, ticket] = [generateSecret(), generateSecret()];
  const tickets = new Set([ticket]);
  const startedRunIds = new Set<string>();
  const assets = await buildAssets();
  const app = new Hono()
    .onError(sendErrorResponse)
    .use(setSecurityHeaders, requireSameOrigin)
    .use('/api/*', requireToken(token))
    .route('/api', createApi(environment, startedRunIds))
    .get('/open/:ticket', (httpContext) =>
      httpContext.redirect(tickets.delete(httpContext.req.param('ticket')) ? `/?token=${token}` : '/'),
    )
    .all('*', (httpContext) => {
      const { method, path } = httpContext.req;
      const asset = method === 'GET' || method === 'HEAD' ? assets.get(path) : undefined;
      if (asset) return httpContext.body(asset.text, 200, { 'content-type': asset.contentType });
      throw new DreamError('not_found', `There is no ${method} ${path}.`, 'docs/review-page.md lists the routes.');
    });

  const listener = getRequestListener(app.fetch);
  const server = createServer((request, response) => void listener(request, response));
  await once(server.listen(requestedPort, LOOPBACK_ADDRESS), 'listening').catch((error: unknown) => {
    const cause = getErrnoCode(error) === 'EADDRINUSE' ? 'is in use' : `cannot be opened (${getErrnoCode(error)})`;
    throw new DreamError('bad_port', `Port ${requestedPort} ${cause}.`, 'Omit --port to use any free port.');
  });
  const { port } = server.address() as AddressInfo;
  const origin = `http://${LOOPBACK_ADDRESS}:${port}`;
  const close = (): void => {
    server.close().closeAllConnections();
    const { home } = environment;
    for (const { id, state } of readRuns(home).runs)
      if (state === 'running' && startedRunIds.has(id)) stopRun(home, id);
  };
  return { url: `${origin}/?token=${token}`, ticketUrl: `${origin}/open/${ticket}`, port, token, close };
}

function generateSecret(): string {
  return randomBytes(24).toString('hex');
}
