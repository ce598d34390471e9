import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { request } from 'undici';
import { expect, test } from 'vitest';
import { seedLearnings } from '../support/builders.ts';
import { createSandbox, writeFile } from '../support/sandbox.ts';
import { startReviewServer } from '../support/review-server.ts';

async function fetchStatusCode(url, options = {}) {
  const { statusCode, body } = await request(url, options);
  await body.dump();
  return statusCode;
}

test("the API accepts only this server's token", async () => {
  const sandbox = createSandbox();
  const [{ id }] = seedLearnings(sandbox.context(), ['Use pnpm.']);
  const [{ origin, token }, otherServer] = await Promise.all([startReviewServer(sandbox), startReviewServer(sandbox)]);
  const createAuthOptions = (bearerToken) => ({ headers: { authorization: `Bearer ${bearerToken}` } });

  expect(await fetchStatusCode(`${origin}/api/learnings`)).toBe(401);
  expect(await fetchStatusCode(`${origin}/api/learnings`, createAuthOptions(otherServer.token))).toBe(401);
  expect(await fetchStatusCode(`${origin}/api/learnings/${id}/veto`, { method: 'POST' })).toBe(401);
  expect(await fetchStatusCode(`${origin}/api/learnings`, createAuthOptions(token))).toBe(200);
  expect(await fetchStatusCode(`${origin}/api/learnings?token=${token}`)).toBe(200);
  expect(await sandbox.json('list')).toHaveLength(1);
});

test('another Host or Origin is rejected, even with the token', async () => {
  const { origin, port, token } = await startReviewServer(createSandbox());
  const fetchStatusWithHeaders = (headers) => fetchStatusCode(`${origin}/api/status?token=${token}`, { headers });

  expect(await fetchStatusWithHeaders({ host: `example.test:${port}` })).toBe(403);
  expect(await fetchStatusWithHeaders({ host: `localhost.example.test:${port}` })).toBe(403);
  expect(await fetchStatusWithHeaders({ origin: 'http://example.test' })).toBe(403);
  expect(await fetchStatusWithHeaders({ origin: 'http://127.0.0.1:1' })).toBe(403);
  expect(await fetchStatusWithHeaders({ origin: 'null' })).toBe(403);
  expect(await fetchStatusWithHeaders({ origin })).toBe(200);
  expect(await fetchStatusWithHeaders({ host: `localhost:${port}`, origin: `http://localhost:${port}` })).toBe(200);
});

test('the page has a strict CSP and contains no token, and source files are not served', async () => {
  const { origin, token } = await startReviewServer(createSandbox());
  const response = await fetch(origin);
  const policy = response.headers.get('content-security-policy');

  expect(policy).toContain("default-src 'none'");
  expect(policy).toContain("script-src 'self';");
  expect(policy).not.toContain('unsafe');
  expect(response.headers.get('cache-control')).toBe('no-store');
  expect(await response.text()).not.toContain(token);
  for (const path of ['/api/status', `/api/status?token=${token}`, '/nothing']) {
    const { headers } = await fetch(origin + path);
    expect(headers.get('content-security-policy'), path).toBe(policy);
    expect(headers.get('cache-control'), path).toBe('no-store');
  }
  expect(await fetchStatusCode(`${origin}/main.js`)).toBe(200);
  expect(await fetchStatusCode(`${origin}/main.tsx`)).toBe(404);
});

test('the browser is opened with a single-use URL that does not contain the token', async () => {
  const sandbox = createSandbox();
  const urlFile = join(sandbox.root, 'opened');
  for (const name of ['open', 'xdg-open']) {
    chmodSync(
      writeFile(join(sandbox.root, 'bin', name), `#!/bin/sh\necho "$1" >${urlFile}.new; mv ${urlFile}.new ${urlFile}`),
      0o700,
    );
  }
  sandbox.env.PATH = `${join(sandbox.root, 'bin')}:${sandbox.env.PATH}`;
  const { url, origin, token } = await startReviewServer(sandbox, []);
  await expect.poll(() => existsSync(urlFile), { timeout: 30_000 }).toBe(true);
  const link = readFileSync(urlFile, 'utf8').trim();

  expect(link).not.toContain(token);
  expect((await fetch(link)).url).toBe(url);
  expect((await fetch(link)).url).toBe(`${origin}/`);
});

test('an occupied or invalid port is reported, and SIGINT exits with code 0', async () => {
  const sandbox = createSandbox();
  const { port, child } = await startReviewServer(sandbox);

  expect(await sandbox.dream('serve', '--no-open', '--port', port)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining(`Port ${port} is in use`),
  });
  expect((await sandbox.dream('serve', '--no-open', '--port', '70000')).stderr).toContain('from 0 to 65535');
  child.kill('SIGINT');
  expect((await child).exitCode).toBe(0);
});
