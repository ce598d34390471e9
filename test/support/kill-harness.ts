import { cpSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { expect } from 'vitest';
import { createSeededRandom } from '../../eval/random.ts';
import { readQueue } from '../../lib/evidence/queue.ts';
import { readJournals } from '../../lib/journal/read.ts';
import { verifyJournals } from '../../lib/journal/verify.ts';
import { openStore } from '../../lib/learnings/store.ts';
import { listLearnRequestPaths, saveLearnRequest } from '../../lib/runs/learn-requests.ts';
import { createFakeModel } from './fake-model.ts';
import { startModelServer } from './model-server.ts';
import { getTimeAfterDays, createSandbox } from './sandbox.ts';
import { createClaudeSession } from './transcripts.ts';

const PRELOAD_URL = pathToFileURL(join(import.meta.dirname, 'kill-at-write.js')).href;
const PROJECTS = ['shop', 'blog', 'mail', 'wiki', 'chat', 'maps'];
const MAX_CONCURRENT_REQUESTS = 4;
// `learn` is the command that the Stop and SessionEnd hooks start.
const COMMANDS = { night: ['dream-daily'], learn: ['dream', 'learn', '--requested'] };

/** Responds to map and reduce with the fake model, and to a consolidation request with no changes. */
export function answerPipelineRequest(request) {
  return request.name === 'other' ? { answer: { changes: [], summary: 'Tidy.' } } : createFakeModel()(request);
}

function writeSessions(sandbox, day, rules) {
  for (const project of PROJECTS) {
    const session = createClaudeSession({
      id: `${project}-${day}`,
      cwd: `/home/dev/${project}`,
      at: getTimeAfterDays(day - 0.5),
    });
    for (const rule of rules) session.user(rule).say('OK.');
    session.fail('pytest tests', 'bash: pytest: command not found', 127).bash('uv run pytest tests').save(sandbox);
  }
}

async function saveLearnRequests(home, day) {
  for (const project of PROJECTS) {
    saveLearnRequest(home, { session: `${project}-${day}`, transcriptPath: null, isSessionEnd: true });
    // A request is named after its process and its millisecond.
    await setTimeout(2);
  }
}

/**
 * Kills a run of `kind` (`night` or `learn`) `killCount` times, alternately during a file write and after a delay, both
 * drawn from `seed`. Asserts that each rerun gives the same state as an uninterrupted run. Returns the number of runs
 * that were killed before they exited.
 */
export async function killAndRerun(kind, killCount, seed) {
  const [launcher, ...args] = COMMANDS[kind];
  const sandbox = createSandbox({ optimistic_integration: { enabled: 'active' }, learn_between_nights: true });
  const server = (await startModelServer(answerPipelineRequest)).connect(sandbox);
  writeSessions(sandbox, 0, ['Never push to main.']);
  await sandbox.night();
  writeSessions(sandbox, 2, ['Never push to main.', 'Always run the formatter.']);
  sandbox.setClock(2);
  if (kind === 'learn') await saveLearnRequests(sandbox.home, 2);
  const templateDirectory = join(sandbox.root, 'template');
  const counterPath = join(sandbox.root, 'counter');
  cpSync(sandbox.home.root, templateDirectory, { recursive: true });

  // `killAtWrite` is 1-based; 0 disables the kill.
  const restoreHomeAndStartRun = (killAtWrite = 0) => {
    for (const path of [sandbox.home.root, counterPath]) rmSync(path, { recursive: true, force: true });
    cpSync(templateDirectory, sandbox.home.root, { recursive: true });
    server.requests.length = 0;
    const env = {
      ...sandbox.env,
      NODE_OPTIONS: `--import=${PRELOAD_URL}`,
      WRITE_COUNTER_PATH: counterPath,
      KILL_AT_WRITE: String(killAtWrite),
    };
    return sandbox.start(launcher, args, { env, detached: true });
  };
  const readLearnings = () =>
    Object.fromEntries(
      openStore(sandbox.context())
        .listHeads()
        .map((learning) => [learning.id, learning]),
    );

  const { durationMs, exitCode, stdout } = await restoreHomeAndStartRun();
  expect(exitCode, stdout).toBe(0);
  const expectedLearnings = readLearnings();
  const expectedQueue = readQueue(sandbox.home);
  const requestCount = server.requests.length;
  const writeCount = statSync(counterPath).size;
  expect(Object.keys(expectedLearnings).length).toBeGreaterThanOrEqual(2 * PROJECTS.length);
  expect(requestCount).toBeGreaterThan(2 * MAX_CONCURRENT_REQUESTS);

  const random = createSeededRandom(seed);
  let killedRunCount = 0;
  for (let index = 0; index < killCount; index++) {
    const fraction = random();
    const isTimedKill = index % 2 === 1;
    const subprocess = restoreHomeAndStartRun(isTimedKill ? 0 : Math.ceil(fraction * writeCount));
    if (isTimedKill && (await Promise.race([subprocess, setTimeout(fraction * durationMs)])) === undefined)
      killProcessGroup(subprocess.pid);
    killedRunCount += Number((await subprocess).signal === 'SIGKILL');
    const rerun = await sandbox.start(launcher, args);
    const message = `kill ${index}: ${rerun.stdout}`;
    expect(rerun.exitCode, message).toBe(0);
    expect(readLearnings(), message).toEqual(expectedLearnings);
    expect(listLearnRequestPaths(sandbox.home), message).toEqual([]);
    expect(verifyJournals(readJournals(sandbox.home)), message).toEqual([]);
    expect(readQueue(sandbox.home), message).toEqual(expectedQueue);
    expect(server.requests.length, message).toBeLessThanOrEqual(requestCount + MAX_CONCURRENT_REQUESTS);
  }
  return killedRunCount;
}

function killProcessGroup(pid) {
  try {
    process.kill(-pid, 'SIGKILL');
  } catch (error) {
    // ESRCH: the process group exited before the signal was sent.
    if (error.code !== 'ESRCH') throw error;
  }
}
