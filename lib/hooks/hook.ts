import { readFileSync, writeFileSync } from 'node:fs';
import { loadHookAdapter } from '../agents/load-hook-adapter.ts';
import { resolveEnvironment } from '../base/environment.ts';
import { handleHookEvent } from '../recall/respond.ts';

const STDIN = 0;
const STDOUT = 1;

/** Responds to the event on stdin. Uses the file descriptors directly, because creating streams takes milliseconds. */
export async function runHook(): Promise<void> {
  const payload = readFileSync(STDIN, 'utf8');
  // Agent processes that Dreaming spawns receive no learnings.
  if (process.env.DREAMING_INTERNAL) return;
  const adapter = await loadHookAdapter(process.argv[2]);
  const hookEvent = adapter.parseEvent(JSON.parse(payload), process.env);
  if (!hookEvent) return;
  const environment = resolveEnvironment(process.env);
  const response = await handleHookEvent(environment, hookEvent, adapter);
  const output = adapter.formatResponse(hookEvent.name, response);
  if (output) writeFileSync(STDOUT, output);
  if (hookEvent.kind === 'stop') {
    const { session, transcriptPath = null, isSessionEnd } = hookEvent;
    (await import('./start-learn.ts')).startLearn(environment, { session, transcriptPath, isSessionEnd });
  }
}
