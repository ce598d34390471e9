import { onTestFinished } from 'vitest';

/** Runs `dream serve` in `sandbox` until the test ends. `callApi` resolves to `{ status, body }`. */
export async function startReviewServer(sandbox, args = ['--no-open']) {
  const child = sandbox.start('dream', ['serve', ...args]);
  onTestFinished(async () => {
    child.kill();
    await child;
  });
  const output = await Promise.race([
    new Promise((resolve) => child.stdout.once('data', resolve)),
    child.then(({ stderr }) => Promise.reject(new Error(`dream serve exited: ${stderr}`))),
  ]);
  const url = /http:\S+/.exec(String(output))[0];
  const { origin, port, searchParams } = new URL(url);
  const token = searchParams.get('token');
  async function callApi(route, body?) {
    const [method, path] = route.split(' ');
    const options = { method, headers: { authorization: `Bearer ${token}` }, body: body && JSON.stringify(body) };
    const response = await fetch(`${origin}/api${path}`, options);
    return { status: response.status, body: await response.json() };
  }
  return { child, url, origin, port, token, callApi, getJson: async (path) => (await callApi(`GET ${path}`)).body };
}
