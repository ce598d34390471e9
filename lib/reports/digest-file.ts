import { join } from 'node:path';
import { formatLocalDay } from '../base/clock.ts';
import type { Environment } from '../base/environment.ts';
import { DreamError } from '../base/errors.ts';
import type { HomePaths } from '../base/paths.ts';
import { readCheckLog } from '../evidence/check-log.ts';
import { readReport } from './files.ts';
import { assessHealth } from '../health/assess.ts';
import { listNightlyRuns } from '../health/rules.ts';
import { readRuns } from '../runs/storage.ts';
import { loadHealthInputs } from '../health/state.ts';

export function getDigestPath(home: HomePaths, day: string): string {
  return join(home.digests, `${day}.md`);
}

export function readDigest(home: HomePaths, day: string): string | null {
  return readReport(getDigestPath(home, day));
}

export async function composeDigest(environment: Environment, day: string): Promise<string> {
  const { renderDigest } = await import('./digest.ts');
  const { describeOutdatedBlocks } = await import('../health/exported-blocks.ts');
  const inputs = loadHealthInputs(environment);
  return renderDigest(
    day,
    inputs,
    assessHealth(inputs),
    describeOutdatedBlocks(environment, inputs.store),
    readCheckLog(environment.home),
  );
}

/**
 * Returns the digest of `requestedDay`, which defaults to the day of the last nightly run. `requestedDay` is a UTC day
 * or, if that has no digest, the local day on which a nightly run started. If a run's digest file is missing, as after
 * `dream forget`, the digest is rendered again.
 */
export async function findDigest(
  environment: Environment,
  requestedDay?: string,
): Promise<{ day: string; markdown: string }> {
  const runs = listNightlyRuns(readRuns(environment.home).runs);
  const localDayRun = runs.findLast(({ started_at }) => formatLocalDay(started_at) === requestedDay);
  for (const day of [requestedDay ?? runs.at(-1)?.day, localDayRun?.day]) {
    const savedDigest = day && readDigest(environment.home, day);
    if (day && (savedDigest || runs.some((run) => run.day === day)))
      return { day, markdown: savedDigest || (await composeDigest(environment, day)) };
  }
  throw new DreamError(
    'not_found',
    requestedDay ? `There is no digest for ${requestedDay} in ${environment.home.digests}.` : 'No night has run yet.',
    requestedDay ? '`dream digest` shows the last one.' : 'Run `dream-daily`.',
  );
}
