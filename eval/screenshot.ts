// Generates docs/images/review-page.png: `npx tsx eval/screenshot.ts`.
// Two offline runs read the bundled transcripts. The sessions between them are simulated, so no rate is a measurement.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { DAY_MS, formatUtcDay } from '../lib/base/clock.ts';
import { type Environment, resolveEnvironment } from '../lib/base/environment.ts';
import { appendJsonl } from '../lib/base/jsonl.ts';
import { getPackagePath } from '../lib/base/package-root.ts';
import { createHashId } from '../lib/base/hash.ts';
import { openContext } from '../lib/config/load.ts';
import type { Check } from '../lib/domain/check.ts';
import type { Context } from '../lib/domain/context.ts';
import { installHooks } from '../lib/install/hooks.ts';
import { editLearning } from '../lib/operations/manual-edits.ts';
import { startServer } from '../lib/server/server.ts';
import { addActivity, addSessions } from '../lib/evidence/activity.ts';
import { openStore } from '../lib/learnings/store.ts';
import { launchChromium } from './browser.ts';
import { createSeededRandom } from './random.ts';

const PROJECT = 'storefront';
const FIRST_RUN_MS = Date.parse('2026-12-19T03:30:00Z');
const DAY_COUNT = 14;
const SESSIONS_PER_DAY = 3;
/** The probability of the mistake in a session, before and after delivery. */
const MISTAKE_PROBABILITIES = { before: 0.5, after: 0.06 };
const CHECK: Check = { kind: 'forbid', call: { kind: 'command_prefix', value: 'npm install' } };

const userHome = mkdtempSync(join(tmpdir(), 'dreaming-screenshot-'));
try {
  await runOfflinePipeline(0, `--slugs=${PROJECT}`);
  const learningId = addCheck(openContext(createEnvironmentAtDay(0)));
  simulateSessions(createEnvironmentAtDay(1), learningId);
  await runOfflinePipeline(DAY_COUNT);
  await captureScreenshot(createEnvironmentAtDay(DAY_COUNT + 0.25), learningId);
} finally {
  rmSync(userHome, { recursive: true, force: true });
}

function getTimestampAtDay(dayOffset: number): string {
  return new Date(FIRST_RUN_MS + dayOffset * DAY_MS).toISOString();
}

function createEnvironmentAtDay(dayOffset: number): Environment {
  return resolveEnvironment({ HOME: userHome, PATH: process.env.PATH, DREAM_NOW: getTimestampAtDay(dayOffset) });
}

async function runOfflinePipeline(dayOffset: number, ...flags: string[]): Promise<void> {
  const { home, env } = createEnvironmentAtDay(dayOffset);
  const args = ['--offline', `--home=${home.root}`, ...flags];
  await execa(getPackagePath('bin/dream-daily'), args, { env, extendEnv: false });
}

/** Gives `CHECK` to the learning about pnpm, installs the hooks that enforce it, and returns the learning's id. */
function addCheck(context: Context): string {
  const learning = openStore(context)
    .listHeads()
    .find(({ content }) => content.includes('pnpm'));
  if (!learning) throw new Error('Expected a learning about pnpm from the bundled transcripts, got none.');
  editLearning(context, learning.id, { check: CHECK });
  installHooks(context, 'claude');
  return learning.id;
}

function simulateSessions({ home, now }: Pick<Environment, 'home' | 'now'>, learningId: string): void {
  const random = createSeededRandom(7);
  for (let sessionIndex = -DAY_COUNT * SESSIONS_PER_DAY; sessionIndex < DAY_COUNT * SESSIONS_PER_DAY; sessionIndex++) {
    if (random() < 0.15) continue;
    const at = getTimestampAtDay((sessionIndex + 0.5) / SESSIONS_PER_DAY);
    const session = createHashId(sessionIndex);
    const fields = { at, session, project: PROJECT };
    const isDelivered = sessionIndex >= 0;
    const hasMistake = random() < MISTAKE_PROBABILITIES[isDelivered ? 'after' : 'before'];
    const isRefused = hasMistake && isDelivered;
    const input = hasMistake ? 'npm install' : 'pnpm install';
    const outcome = isRefused ? 'refused' : 'ok';
    addSessions(home, [{ id: session, agent: 'claude', project: PROJECT, started_at: at, last_at: at }], now());
    addActivity(home, [{ kind: 'call', ...fields, record: session, tool: 'Bash', input, outcome, error: null }], now());
    const appendLogRow = (directory: string, row: object): void =>
      appendJsonl(join(directory, `${formatUtcDay(at)}.jsonl`), [{ ...fields, ...row }]);
    if (isDelivered) appendLogRow(home.injectionLog, { event: 'SessionStart', learnings: [learningId] });
    if (isRefused) appendLogRow(home.checkLog, { action: 'refusal', learning: learningId });
  }
}

async function captureScreenshot(environment: Environment, learningId: string): Promise<void> {
  const server = await startServer(environment, 0);
  const browser = await launchChromium();
  try {
    const page = await browser.newPage({
      viewport: { width: 1200, height: 928 },
      deviceScaleFactor: 1.5,
      timezoneId: 'UTC',
    });
    await page.goto(`${server.url}#/learnings/${learningId}`);
    await page.getByText('Replay').waitFor();
    await page.locator('canvas[width]').waitFor();
    await page.screenshot({ path: getPackagePath('docs/images/review-page.png') });
  } finally {
    await browser.close();
    server.close();
  }
}
