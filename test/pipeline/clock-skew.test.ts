import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ulid } from 'ulid';
import { expect, test } from 'vitest';
import { withRun } from '../../lib/pipeline/lifecycle.ts';
import { getSpendSummary } from '../../lib/model/spend.ts';
import { readRuns, saveRun } from '../../lib/runs/storage.ts';
import { createContent } from '../support/builders.ts';
import { createInferredQuotes, createIntegrationSandbox } from '../support/integration.ts';
import { getTimeAfterDays, writeFile } from '../support/sandbox.ts';
import { reserveSpend } from '../support/spend.ts';

const OBSERVED_CONTENT = 'The cache listens on port 6380.';

async function runPipelineOnDay(sandbox, dayOffset, callback = async () => {}) {
  sandbox.setClock(dayOffset);
  const plan = { kind: 'night', day: sandbox.stepContext().day, offline: false, signal: new AbortController().signal };
  const { run } = await withRun(sandbox.context(), plan, async () => {
    await callback();
    expect((await sandbox.runStep('retention')).status).toBe('ok');
  });
  return run;
}

function writeHistory(sandbox) {
  const { day } = sandbox.stepContext();
  return [
    writeFile(join(sandbox.home.evidence, 'activity', `000001-${day}.jsonl`), ''),
    writeFile(join(sandbox.home.injectionLog, `${day}.jsonl`), ''),
    writeFile(join(sandbox.home.digests, `${day}.md`), `# Dreaming digest, ${day}\n`),
  ];
}

test.each([366, -400])('a run with the clock %i days off deletes nothing, then or afterwards', async (dayOffset) => {
  const sandbox = createIntegrationSandbox();
  const paths = [];
  for (const day of [0, dayOffset, dayOffset + 0.2, 2, 3])
    await runPipelineOnDay(sandbox, day, () => paths.push(...writeHistory(sandbox)));
  expect(paths.filter((path) => !existsSync(path))).toEqual([]);
  expect(readRuns(sandbox.home).runs).toHaveLength(5);
});

test('after a real gap, the second run applies retention', async () => {
  const sandbox = createIntegrationSandbox();
  const paths = writeHistory(sandbox);
  for (const day of [0, 200, 201]) await runPipelineOnDay(sandbox, day);
  expect(paths.filter(existsSync)).toEqual([]);
});

test.each([366, 4, -400])(
  'a learning from a run %i days off is pending activation, then stays live',
  async (dayOffset) => {
    const sandbox = createIntegrationSandbox();
    const draft = {
      lesson: createContent(OBSERVED_CONTENT, { source: 'observed' }),
      evidence: createInferredQuotes('a', 'b', 'c'),
    };
    await runPipelineOnDay(sandbox, -1);
    await runPipelineOnDay(sandbox, 0);
    await runPipelineOnDay(sandbox, dayOffset, async () =>
      expect(await sandbox.integrateDrafts(draft)).toEqual(['applied']),
    );
    await runPipelineOnDay(sandbox, 1.5);
    expect(sandbox.listLiveContents()).toEqual([]);
    for (const day of [2.5, 3.5, 4.5]) {
      await runPipelineOnDay(sandbox, day);
      expect(sandbox.listLiveContents()).toEqual([OBSERVED_CONTENT]);
    }
  },
);

test.each([366, -400])('spend from a run %i days off counts for 30 days', async (dayOffset) => {
  const sandbox = createIntegrationSandbox();
  await runPipelineOnDay(sandbox, 0);
  await runPipelineOnDay(sandbox, dayOffset, () => reserveSpend(sandbox.context(), 0.5));
  await runPipelineOnDay(sandbox, 2);
  expect(getSpendSummary(sandbox.context()).last_30d).toBe(0.5);
  sandbox.setClock(32);
  expect(getSpendSummary(sandbox.context()).last_30d).toBe(0);
});

test('a run is listed after an earlier run whose id came from a system clock that was ahead', async () => {
  const sandbox = createIntegrationSandbox();
  saveRun(sandbox.home, {
    ...(await runPipelineOnDay(sandbox, 0)),
    id: ulid(Date.parse(getTimeAfterDays(366, new Date().toISOString()))),
  });
  const { id } = await runPipelineOnDay(sandbox, 1);
  expect(readRuns(sandbox.home).runs.at(-1).id).toBe(id);
});
