import { existsSync, utimesSync } from 'node:fs';
import { basename, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { getLogPath, LOG_HEADER } from '../../lib/runs/owned-files.ts';
import { createIntegrationSandbox } from '../support/integration.ts';
import { createSandbox, readDirectoryFiles, writeFile } from '../support/sandbox.ts';

const FOREIGN_NAMES = [
  'logs/2026-12-01.log',
  'logs/2020-01-01.log',
  'logs/2020-01-02.log.gz',
  'logs/2020-01-01-deploy/output.txt',
  'logs/schedule.log',
  'digests/2020-01-01.md',
  'scorecards/2020-01-01.md',
  'injection-log/100-cases.jsonl',
  'proposals/2020-01-01-budget.jsonl',
  'state/cache/thumbnails.db',
  'evidence/chapter.2.draft',
  'book/outline.json.3.draft',
];

test.each([
  ['retention', (sandbox) => sandbox.runStep('retention')],
  ['forget', async (sandbox) => sandbox.json('forget', (await sandbox.json('add', 'Use pnpm here.')).id, '--yes')],
])('%s deletes owned files and leaves those of other programs unchanged', async (_, runOperation) => {
  const sandbox = createIntegrationSandbox();
  const foreignFiles = Object.fromEntries(FOREIGN_NAMES.map((name) => [name, `content of ${name}\n`]));
  const ownedFiles = {
    'logs/2020-02-01.log': LOG_HEADER,
    'logs/2020-02-02.log.gz': gzipSync('A warning.\n2020-02-02T03:30:00.000Z breaker-check   ok\n'),
    'digests/2020-02-01.md': '# Dreaming digest, 2020-02-01\n',
    'digests/2020-02-01.reconcile.md': '# Reconciliation, 2020-02-01\n',
    'scorecards/2020-02-02.md': '# Dreaming scorecard, 2020-01-27 to 2020-02-02\n',
    'config.json.41.draft': '{',
    'state/cache/recall/shop.json.41.draft': '{',
  };
  for (const [name, content] of Object.entries({ ...foreignFiles, ...ownedFiles }))
    utimesSync(writeFile(join(sandbox.home.root, name), content), 0, 0);

  await runOperation(sandbox);

  expect(readDirectoryFiles(sandbox.home.root)).toMatchObject(foreignFiles);
  expect(Object.keys(ownedFiles).filter((name) => existsSync(join(sandbox.home.root, name)))).toEqual([]);
});

test("a run does not append to another program's log of the same day", () => {
  const { home } = createSandbox();
  writeFile(join(home.logs, '2027-01-04.log'), 'GET /index.html\n');
  expect(basename(getLogPath(home, '2027-01-04'))).toBe('2027-01-04.dreaming.log');
});
