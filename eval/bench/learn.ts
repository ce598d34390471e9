import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { getProjectsRoot } from '../../lib/agents/registry.ts';
import { quoteShellArgument } from '../../lib/base/launchers.ts';
import { getPackagePath } from '../../lib/base/package-root.ts';
import { editConfig } from '../../lib/config/edit.ts';
import { saveLearnRequest } from '../../lib/runs/learn-requests.ts';
import { measureMedian, type Timing, withBenchmarkFixture } from './fixture.ts';
import { generateTranscripts } from './generate-transcripts.ts';

const ROUND_COUNT = 7;
const BYTES_PER_SESSION = 20_000;

/** `dream learn` on one new turn with no model, in a home whose nightly run has mined `sessionCount` sessions. */
export function benchmarkLearn(sessionCount: number): Record<string, Timing> {
  return withBenchmarkFixture((fixture) => {
    const projectsRoot = getProjectsRoot(fixture);
    generateTranscripts(projectsRoot, { bytes: sessionCount * BYTES_PER_SESSION, files: sessionCount });
    editConfig(fixture.home, { 'optimistic_integration.enabled': 'active', learn_between_nights: true });
    fixture.timeProcess('dream-daily');
    const timeTurn = (...args: string[]): Timing =>
      measureMedian(ROUND_COUNT, () => {
        const session = randomUUID();
        const transcriptPath = writeTurn(
          projectsRoot,
          session,
          `From now on, always use tool${session.slice(0, 8)} for builds.`,
        );
        saveLearnRequest(fixture.home, { session, transcriptPath, isSessionEnd: false });
        return fixture.timeProcess('dream', 'learn', ...args);
      });
    const timeAfterLearn = (script: string): Timing =>
      measureMedian(ROUND_COUNT, () => {
        // Waits for the process that the previous round started.
        fixture.timeProcess('dream', 'learn');
        return fixture.timeProcess('/bin/sh', '-c', script);
      });
    const payload = JSON.stringify({ hook_event_name: 'Stop', session_id: 's', cwd: projectsRoot });
    return {
      'learn, started by a hook': timeTurn('--requested'),
      'learn, started by hand': timeTurn(),
      'Stop hook': timeAfterLearn(
        `echo '${payload}' | node ${quoteShellArgument(getPackagePath('bin/dream-hook.cjs'))} claude`,
      ),
      'bare Node': timeAfterLearn('echo | node -e 0'),
    };
  });
}

function writeTurn(projectsRoot: string, sessionId: string, content: string): string {
  const path = join(projectsRoot, 'shop', `${sessionId}.jsonl`);
  const record = {
    type: 'user',
    uuid: randomUUID(),
    sessionId,
    cwd: '/home/dev/shop',
    timestamp: new Date().toISOString(),
    entrypoint: 'cli',
    message: { role: 'user', content },
  };
  mkdirSync(join(projectsRoot, 'shop'), { recursive: true });
  writeFileSync(path, `${JSON.stringify(record)}\n`);
  return path;
}
