import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { installHooks, removeHooks } from '../../lib/install/hooks.ts';
import { mergeChange } from '../../lib/learnings/merge.ts';
import { addLearning, editLearning } from '../../lib/operations/manual-edits.ts';
import { createLearning } from '../../lib/proposals/applier.ts';
import { inheritCheck } from '../../lib/proposals/inherit-check.ts';
import { createSandbox, writeFile } from '../support/sandbox.ts';

const createPrefix = (value) => ({ kind: 'command_prefix', value });
const NO_MERGE = { kind: 'forbid', call: createPrefix('gh pr merge') };
const VALIDATE = { kind: 'require_before', call: createPrefix('git push'), required: createPrefix('make validate') };
const FORMAT = { kind: 'require_after', call: { kind: 'path_glob', value: '*.go' }, required: createPrefix('gofmt') };
const SINCE = '2026-01-01T00:00:00.000Z';
const createChecked = (fields) =>
  createLearning(
    {
      id: 'a',
      project: 'shop',
      type: 'preference',
      content: 'Run make validate before a push.',
      source: 'user-stated',
      confidence: 8,
      check: VALIDATE,
      ...fields,
    },
    new Date(SINCE),
  );

test('a check written by hand is enforced and shown, and can be removed', async () => {
  const sandbox = createSandbox();
  const { id } = await sandbox.json('add', 'The user merges.', '--check', JSON.stringify(NO_MERGE));
  expect((await sandbox.dream('show', id)).stdout).toMatch(/Do not run `gh pr merge`\.\n\s*enforced\W+since /);
  sandbox.configure({ enforcement: 'off' });
  expect((await sandbox.dream('edit', id, '--check', JSON.stringify(VALIDATE))).stdout).toContain(
    'Enforced: no, until',
  );
  const edited = await sandbox.json('edit', id, '--check', 'none');
  expect(edited).not.toHaveProperty('check');
  expect(edited).not.toHaveProperty('check_status');
});

test.each([
  [{ ...NO_MERGE, kind: 'require_before' }, 'required'],
  [{ ...NO_MERGE, brnch: 'main' }, 'brnch: unknown key'],
  [{ ...NO_MERGE, branch: 'release/*' }, 'one branch'],
  [{ ...VALIDATE, required: { kind: 'regex', value: '(?<=make) x' } }, '"required" is invalid'],
  [{ ...VALIDATE, required: VALIDATE.call }, 'the same matcher'],
])('the invalid check %j is rejected', (check, expected) => {
  expect(() => addLearning(createSandbox().context(), { project: 'shop', content: 'A rule.', check })).toThrow(
    expected,
  );
});

test("each kind installs only its own hooks, and the user's Codex hooks keep their positions", () => {
  const sandbox = createSandbox();
  const context = sandbox.context();
  const path = installHooks(context, 'codex');
  const readHooks = () => JSON.parse(readFileSync(path, 'utf8')).hooks;
  const userGroup = { hooks: [{ type: 'command', command: 'echo user' }] };
  const initial = { ...readHooks(), PostToolUse: [...readHooks().PostToolUse, userGroup] };
  writeFile(path, JSON.stringify({ hooks: initial }));

  const { id } = addLearning(context, { project: 'shop', content: 'A rule.', check: NO_MERGE });
  expect(readHooks()).toEqual({ ...initial, PreToolUse: [expect.anything()] });
  editLearning(context, id, { check: FORMAT });
  const editGroup = expect.objectContaining({ matcher: expect.stringContaining('Edit') });
  expect(readHooks()).toEqual({ ...initial, PostToolUse: [...initial.PostToolUse, editGroup] });
  editLearning(context, id, { check: null });
  expect(readHooks()).toEqual(initial);
  editLearning(context, id, { check: VALIDATE });
  removeHooks(context);
  expect(readHooks()).toEqual({ PostToolUse: [{ hooks: [] }, userGroup] });
});

test('adding a check says that Codex needs the trust of the user', async () => {
  const sandbox = createSandbox();
  installHooks(sandbox.context(), 'codex');
  const { stdout } = await sandbox.dream('add', 'The user merges.', '--check', JSON.stringify(NO_MERGE));
  expect(stdout).toMatch(/Codex skips .*PreToolUse.* trust them/);
});

test.each(['jsonl', 'notes'])('a check survives an export as %s, and its import installs the hooks', async (format) => {
  const [source, destination] = [createSandbox(), createSandbox()];
  const { id, check_status } = addLearning(source.context(), { project: 'shop', content: 'A rule.', check: VALIDATE });
  const path = join(source.root, 'exported');
  if (format === 'notes') mkdirSync(path);
  await source.json('export', format, path, '--project', 'shop');
  const hooksPath = installHooks(destination.context(), 'claude');
  await destination.json('import', format, path);
  expect(await destination.json('show', id)).toMatchObject({ check: VALIDATE, check_status });
  expect(JSON.parse(readFileSync(hooksPath, 'utf8')).hooks).toHaveProperty('PreToolUse');
});

test.each([
  ['Always run `make validate`, and then push.', true],
  ['Run make check before a push.', false],
  ['Do not run make validate before a push.', false],
  ['You may skip make validate before a push.', false],
])('the successor "%s" keeps the check: %s', (content, expected) => {
  const source = createChecked({ check_status: { state: 'manual', since: SINCE } });
  const inherited = inheritCheck({ content, trigger: null }, [source], 'model');
  expect(inherited).toEqual(expected ? { check: VALIDATE, check_status: source.check_status } : {});
});

test("a user's removal or edit of a check wins over a concurrent escalation, in either order", () => {
  const before = createChecked({});
  const escalated = createChecked({ check_status: { state: 'escalated', since: SINCE } });
  const { check: _check, ...removed } = before;
  for (const edited of [removed, createChecked({ check: NO_MERGE, check_status: { state: 'manual', since: SINCE } })]) {
    expect(mergeChange(escalated, before, edited)).toStrictEqual(edited);
    expect(mergeChange(edited, before, escalated)).toStrictEqual(edited);
  }
});
