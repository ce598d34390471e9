// How costs grow with the history, the projects and the queue. The model is a stand-in on loopback.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { getProjectsRoot } from '../../lib/agents/registry.ts';
import { DAY_MS } from '../../lib/base/clock.ts';
import { sumValues } from '../../lib/base/collections.ts';
import { listFileNames } from '../../lib/base/read.ts';
import { editConfig } from '../../lib/config/edit.ts';
import { readQueue } from '../../lib/evidence/queue.ts';
import { openStore } from '../../lib/learnings/store.ts';
import { readProposals } from '../../lib/proposals/storage.ts';
import { startLabelModel } from '../lessons/label-model.ts';
import { type BenchmarkFixture, createBenchmarkFixture, type Timing } from './fixture.ts';
import { generateHistory, type HistoryOptions } from './generate-history.ts';

type Row = Record<string, number | undefined>;

const TURNS_PER_SESSION = 8;
const HIGH_SPEND_CAPS = { daily_cost_cap_usd: 1000, module_budget_usd_30d: 1000 };

export function benchmarkBacktest(dayCount: number, missingProgramCount: number): Row {
  using fixture = createHistoryFixture({
    sessionCount: 5 * dayCount,
    dayCount,
    turnsPerSession: 1,
    callsPerTurn: 30,
    missingProgramCount,
  });
  return { days: dayCount, ...fixture.timeProcess('dream', 'backtest') };
}

/** Each project has one session of 12 turns, and each turn becomes a proposal. */
export async function benchmarkAnalysis(projectCount: number): Promise<Row> {
  using fixture = createHistoryFixture({ sessionCount: projectCount, projectCount, turnsPerSession: 12 });
  editConfig(fixture.home, HIGH_SPEND_CAPS);
  fixture.timeProcess('dream', 'step', 'mine');
  const timing = await timeAnalysis(fixture, (text) => [text]);
  return { projects: projectCount, proposals: readProposals(fixture.home).length, ...timing };
}

/** Drains the whole queue. The model finds nothing, so every request is a map request. */
export async function benchmarkQueueDrain(turnCount: number): Promise<Row> {
  using fixture = createHistoryFixture({ sessionCount: turnCount / TURNS_PER_SESSION, dayCount: 730 });
  editConfig(fixture.home, HIGH_SPEND_CAPS);
  fixture.timeProcess('dream', 'step', 'mine');
  const timing = await timeAnalysis(fixture, () => []);
  const cpu_ms_per_request = Math.round((timing.cpu_ms ?? 0) / timing.requests);
  return { turns: turnCount, left_queued: readQueue(fixture.home).length, ...timing, cpu_ms_per_request };
}

/** Keyless runs on `turnCount` turns. They are mined with no limit on the queue, which the default then reduces. */
export function benchmarkFullQueue(turnCount: number): Record<string, Row> {
  using fixture = createHistoryFixture({ sessionCount: turnCount / TURNS_PER_SESSION, dayCount: 730 });
  const timeRun = (program: string, ...args: string[]): Row => ({
    ...fixture.timeProcess(program, ...args),
    queued_after: readQueue(fixture.home).length,
  });
  editConfig(fixture.home, { queue_max_mb: 10_000 });
  const coldMine = timeRun('dream', 'step', 'mine');
  editConfig(fixture.home, { queue_max_mb: undefined });
  return { 'cold mine': coldMine, night: timeRun('dream-daily'), 'next night': timeRun('dream-daily') };
}

/** The growth of the journal on a night with nothing new, while a cap defers `proposalCount` proposals. */
export async function benchmarkDeferredProposals(proposalCount: number): Promise<Row> {
  using fixture = createHistoryFixture({ sessionCount: proposalCount / TURNS_PER_SESSION, projectCount: 1 });
  const { home } = fixture;
  editConfig(home, { ...HIGH_SPEND_CAPS, 'optimistic_integration.max_stated_per_day': 0 });
  fixture.timeProcess('dream', 'step', 'mine');
  await timeAnalysis(fixture, (text) => [text]);
  const timeNight = (day: number): Promise<Timing> =>
    fixture.timeDream(['night'], { DREAM_NOW: new Date(Date.now() + day * DAY_MS).toISOString() });
  const getJournalBytes = (): number =>
    sumValues(listFileNames(home.store, '.jsonl').map((name) => statSync(join(home.store, name)).size));
  await timeNight(0);
  const initialBytes = getJournalBytes();
  const timing = await timeNight(1);
  const store = openStore(fixture);
  const deferred = readProposals(home).filter(({ id }) => store.getDecision(id)?.fate === 'deferred').length;
  return { deferred, journal_bytes_added: getJournalBytes() - initialBytes, ...timing };
}

function createHistoryFixture(
  options: Partial<HistoryOptions> & Pick<HistoryOptions, 'sessionCount'>,
): BenchmarkFixture {
  const fixture = createBenchmarkFixture();
  const defaults = {
    dayCount: 20,
    projectCount: 10,
    turnsPerSession: TURNS_PER_SESSION,
    callsPerTurn: 0,
    missingProgramCount: 0,
  };
  generateHistory(getProjectsRoot(fixture), { ...defaults, ...options });
  editConfig(fixture.home, { 'optimistic_integration.enabled': 'active' });
  return fixture;
}

async function timeAnalysis(
  fixture: BenchmarkFixture,
  findLessons: (text: string) => string[],
): Promise<Timing & { requests: number }> {
  await using model = await startLabelModel(findLessons);
  const timing = await fixture.timeDream(['step', 'analyze'], model.apiEnv);
  return { requests: model.bodies.length, ...timing };
}
