import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { addActivity } from '../../lib/evidence/activity.ts';
import { toJsonl } from '../../lib/base/jsonl.ts';
import { importCcgm } from '../../lib/exchange/ccgm/import.ts';
import { importJsonl } from '../../lib/exchange/import-jsonl.ts';
import { importNotes } from '../../lib/exchange/import-notes.ts';
import { resolveDestinationProject } from '../../lib/learnings/project-names.ts';
import { openStore } from '../../lib/learnings/store.ts';
import { addLearning } from '../../lib/operations/manual-edits.ts';
import { planErasure } from '../../lib/operations/plan-erasure.ts';
import { previewTrigger } from '../../lib/operations/trigger-preview.ts';
import { resolveProjectName } from '../../lib/projects/names.ts';
import { saveKnownDirectories } from '../../lib/projects/registry.ts';
import { seedLearnings } from '../support/builders.ts';
import { createSandbox, getTimeAfterDays, MONDAY, writeFile } from '../support/sandbox.ts';

function createProjectSandbox() {
  const sandbox = createSandbox();
  saveKnownDirectories(sandbox.home, { '/gone/billing': { project: 'acme-billing', remote: null, checkout: true } });
  return sandbox;
}

test.each(['Billing', 'acme/billing', 'ACME-Billing ', '/gone/billing'])('project %j is resolved', (name) => {
  expect(resolveProjectName(createProjectSandbox().context(), name)).toBe('acme-billing');
});

test.each(['every project', '/no/such/directory', '', 'biling', 'shop'])('project %j is refused', (name) => {
  expect(() => resolveProjectName(createProjectSandbox().context(), name)).toThrow('matches none');
});

test.each(['Acme/Shop', 'github.com/acme/shop', 'git@github.com:acme/shop.git', 'https://github.com/acme/shop'])(
  'the remote %j names a project that is not mined yet',
  (name) => {
    expect(resolveProjectName(createProjectSandbox().context(), name)).toBe('acme-shop');
  },
);

test.each([
  ['biling', 'acme-billing'],
  ['acme-billnig', 'acme-billing'],
  ['global', '_global'],
])('--project %s is refused as a misspelling of %s', (name, project) => {
  expect(() => resolveDestinationProject(createProjectSandbox().context(), name)).toThrow(`resembles ${project}`);
});

test('--project refuses an unknown name that is not lowercase', () => {
  expect(() => resolveDestinationProject(createProjectSandbox().context(), 'Payments')).toThrow('matches none');
});

test('--project accepts an unknown name that resembles no project, with a warning', async () => {
  const { stderr, exitCode } = await createProjectSandbox().dream('add', 'Use pnpm.', '--project', 'shop', '--json');
  expect(exitCode).toBe(0);
  expect(stderr).toContain('No known directory belongs to project shop');
});

test('forget resolves an alias, unless a project has that exact name', async () => {
  const context = createProjectSandbox().context();
  seedLearnings(context, [{ project: 'acme-billing', content: 'Use pnpm.' }]);
  expect((await planErasure(context, { project: 'Billing' })).projects).toEqual(new Set(['acme-billing']));
  seedLearnings(context, [{ project: 'billing', content: 'Squash.' }]);
  expect((await planErasure(context, { project: 'billing' })).projects).toEqual(new Set(['billing']));
});

test('a JSONL import resolves names, reports unknown ones and skips malformed ones', () => {
  const sandbox = createProjectSandbox();
  const rows = seedLearnings(
    createSandbox().context(),
    ['Billing', 'Blog', 'every project'].map((project) => ({ project, content: 'Use pnpm.' })),
  );
  const report = importJsonl(sandbox.context(), writeFile(join(sandbox.root, 'export.jsonl'), toJsonl(rows)));
  expect(report).toMatchObject({ unknown_projects: ['blog'], skipped: [{ reason: 'unknown_project' }] });
  expect(openStore(sandbox.context()).listHeads()).toMatchObject([{ project: 'acme-billing' }, { project: 'blog' }]);
});

test("a CCGM import resolves a directory's name", () => {
  const sandbox = createProjectSandbox();
  const row = { id: 'aaaaaaaaaaaa', timestamp: MONDAY, type: 'pattern', content: 'Use pnpm.' };
  writeFile(join(sandbox.root, 'ccgm/billing/learnings.jsonl'), toJsonl([row]));
  importCcgm(sandbox.context(), join(sandbox.root, 'ccgm'));
  expect(openStore(sandbox.context()).listHeads()).toMatchObject([{ project: 'acme-billing' }]);
});

test('--project resolves a path', async () => {
  const sandbox = createSandbox();
  const directory = join(sandbox.root, 'My Blog');
  mkdirSync(directory);
  await sandbox.json('add', 'Use pnpm.', '--project', directory);
  expect(await sandbox.json('list', '--project', 'My-Blog')).toMatchObject([{ project: 'my-blog' }]);
});

test("an import resolves a note's project, and skips a note whose project is unknown", () => {
  const sandbox = createProjectSandbox();
  const directory = join(sandbox.root, 'notes');
  writeFile(join(directory, 'a.md'), '---\nproject: Billing\n---\nUse pnpm.');
  writeFile(join(directory, 'b.md'), '---\nproject: every project\n---\nSquash.');
  const report = importNotes(sandbox.context(), directory, { explicitProject: undefined, defaultProject: 'shop' });
  expect(report.skipped).toMatchObject([{ reason: 'unknown_project' }]);
  expect(openStore(sandbox.context()).listHeads()).toMatchObject([{ project: 'acme-billing' }]);
});

test.each([
  ['npm install*', 'no wildcards'],
  ['npm install\nyarn add', 'several lines'],
])('the command prefix %j is refused', (value, message) => {
  const fields = { project: 'shop', content: 'Use pnpm.', trigger: { kind: 'command_prefix', value } } as const;
  expect(() => addLearning(createSandbox().context(), fields)).toThrow(message);
});

test("a trigger's preview counts its matches in the project's history", () => {
  const { home } = createSandbox();
  const call = { kind: 'call', session: 's1', at: MONDAY, tool: 'Bash', outcome: 'ok', error: null } as const;
  const rows = [
    { ...call, record: 'r1', project: 'shop', input: 'npm install zod' },
    { ...call, record: 'r2', project: 'shop', input: 'git status' },
    { ...call, record: 'r3', project: 'blog', input: 'npm install' },
  ];
  addActivity(home, rows, new Date(MONDAY));
  // Over 1 MB of later activity in another project.
  const laterRows = Array.from({ length: 3000 }, (_, index) => ({
    ...call,
    record: `b${index}`,
    project: 'blog',
    input: 'x'.repeat(400),
  }));
  addActivity(home, laterRows, new Date(getTimeAfterDays(1)));
  expect(previewTrigger(home, 'shop', { kind: 'command_prefix', value: 'npm install' })).toEqual({
    problem: null,
    row_count: 2,
    match_count: 1,
    examples: ['npm install zod'],
  });
});

test('add and edit show what a trigger matches, and --preview saves nothing', async () => {
  const sandbox = createSandbox();
  const call = { kind: 'call', session: 's1', at: MONDAY, tool: 'Bash', outcome: 'ok', error: null, project: 'shop' };
  addActivity(sandbox.home, [{ ...call, record: 'r1', input: 'npm install zod' }], new Date(MONDAY));
  const triggerFlags = ['--trigger', '{"kind":"command_prefix","value":"npm install"}'];
  const [{ id }] = seedLearnings(sandbox.context(), ['Use pnpm.']);
  expect(await sandbox.json('edit', id, ...triggerFlags, '--preview')).toMatchObject({ match_count: 1 });
  await sandbox.json('add', 'Never npm.', '--project', 'shop', ...triggerFlags, '--preview');
  expect(openStore(sandbox.context()).transactions).toHaveLength(1);
  expect((await sandbox.dream('edit', id, ...triggerFlags)).stdout).toContain(
    '1 of 1 past call or prompt.\n  npm install zod',
  );
});
