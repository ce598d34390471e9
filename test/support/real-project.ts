import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { createSandbox } from './sandbox.ts';

/** Creates a sandbox with a project `shop`, and runs `dream setup` for `agent`. The clients use the system clock. */
export async function setUpAgentProject(agent, setupArgs = ['--no-learn-between-nights']) {
  const sandbox = createSandbox({ optimistic_integration: { dwell_hours: 0 } });
  delete sandbox.env.DREAM_NOW;
  const cwd = join(sandbox.root, 'shop');
  for (const directory of [cwd, sandbox.agents[agent]]) mkdirSync(directory, { recursive: true });
  const runSetup = () => sandbox.json('setup', '--yes', '--no-schedule', ...setupArgs);
  return { ...sandbox, cwd, runSetup, setupResult: await runSetup() };
}

/** Counts `text`, JSON-escaped, in the serialized model `request`. */
export function countOccurrences(request, text) {
  return JSON.stringify(request).split(JSON.stringify(text).slice(1, -1)).length - 1;
}
