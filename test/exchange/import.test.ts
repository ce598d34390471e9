import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { toJsonl } from '../../lib/base/jsonl.ts';
import { importCcgm } from '../../lib/exchange/ccgm/import.ts';
import { importNotes } from '../../lib/exchange/import-notes.ts';
import { openStore } from '../../lib/learnings/store.ts';
import { getTimeAfterDays, createSandbox, readDirectoryFiles, writeFile } from '../support/sandbox.ts';

const id = (digit) => digit.repeat(12);
const createEvent = (digit, op, day, fields = {}) => ({
  id: id(digit),
  op,
  timestamp: getTimeAfterDays(day - 20),
  project: 'shop',
  target_id: null,
  type: null,
  content: null,
  ...fields,
});
const createContentFields = (content) => ({ type: 'pattern', source: 'observed', confidence: 6, content });
const createPendingRow = (digit, fields = {}) => ({
  id: id(digit),
  kind: 'learning_add',
  status: 'pending',
  project: 'shop',
  generated_at: getTimeAfterDays(-9),
  ...createContentFields(`Proposal ${digit}.`),
  evidence: [{ session_id: 's', excerpt: 'token=abc123def' }],
  ...fields,
});
const listSkipReasons = ({ skipped }) => skipped.map(({ reason }) => reason).sort();

describe('import ccgm', () => {
  function createCcgmDirectory(sandbox) {
    const root = join(sandbox.root, 'ccgm');
    const write = (path, rows, tail = '') => writeFile(join(root, path), toJsonl(rows) + tail);
    write('learnings/shop/learnings.jsonl', [
      { id: id('1'), timestamp: '2026-12-01T10:00:00Z', ...createContentFields('Legacy.'), uses: 2, files: ['a.ts'] },
    ]);
    write(
      'learnings/shop/agents/one.jsonl',
      [
        createEvent('2', 'add', 1, createContentFields('Old text.')),
        createEvent('3', 'supersede', 2, { target_id: id('2'), content: 'New text.' }),
        createEvent('4', 'add', 1, createContentFields('Dropped.')),
        createEvent('9', 'add', 1, createContentFields('Quarantined.')),
      ],
      '{"torn',
    );
    write('learnings/shop/agents/two.jsonl', [
      createEvent('5', 'verify', 0, { target_id: id('3') }),
      createEvent('6', 'deprecate', 3, { target_id: id('4') }),
      createEvent('7', 'contradict', 3, { target_id: id('0') }),
    ]);
    write('learnings/shop/.quarantine.jsonl', [{ line_id: id('9') }]);
    write('learnings/_global/agents/one.jsonl', [
      createEvent('8', 'add', 1, { ...createContentFields('Dwelling.'), dwell_until: getTimeAfterDays(1) }),
    ]);
    write('dreaming/proposals/2026-12-26.jsonl', [
      createPendingRow('a'),
      createPendingRow('b', { status: 'auto_applied' }),
      createPendingRow('c', { status: 'rejected' }),
    ]);
    writeFile(
      join(root, 'dreaming/proposals/2026-11-01.jsonl.gz'),
      gzipSync(toJsonl([createPendingRow('d', { kind: 'learning_verify', target_id: id('1') })])),
    );
    writeFile(join(root, 'dreaming/proposals/2026-11-02.jsonl.gz'), 'not gzip');
    return { root, write };
  }

  test('replays legacy rows and shards, takes pending proposals, and says what it skipped', async () => {
    const sandbox = createSandbox();
    const { root } = createCcgmDirectory(sandbox);
    const source = readDirectoryFiles(root);
    const report = await sandbox.json('import', 'ccgm', root);
    expect(report).toMatchObject({ imported: 5, proposals: 2 });
    expect(listSkipReasons(report)).toEqual([
      'decided',
      'invalid_row',
      'orphan',
      'quarantined',
      'rejected',
      'unreadable',
    ]);
    const all = await sandbox.json('list', '--all');
    expect(Object.fromEntries(all.map(({ content, state, uses }) => [content, `${state} ${uses}`]))).toEqual({
      'Legacy.': 'live 2',
      'Old text.': 'superseded 0',
      'New text.': 'live 1',
      'Dropped.': 'deprecated 0',
      'Dwelling.': 'dwelling 0',
    });
    expect((await sandbox.json('proposals')).map(({ kind }) => kind)).toEqual(['verify', 'add']);
    expect(JSON.stringify(readDirectoryFiles(sandbox.home.root))).not.toContain('abc123def');
    expect(readDirectoryFiles(root)).toEqual(source);
  });

  test('a repeat adds nothing, follows the source, and keeps what was changed here', async () => {
    const sandbox = createSandbox();
    const { root, write } = createCcgmDirectory(sandbox);
    importCcgm(sandbox.context(), root);
    const before = readDirectoryFiles(sandbox.home.root);
    expect(importCcgm(sandbox.context(), root)).toMatchObject({ imported: 0, updated: 0, proposals: 0 });
    expect(readDirectoryFiles(sandbox.home.root)).toEqual(before);
    await sandbox.json('edit', id('1'), 'Mine.');
    write('learnings/shop/agents/three.jsonl', [createEvent('e', 'deprecate', 9, { target_id: id('3') })]);
    expect(importCcgm(sandbox.context(), root)).toMatchObject({ imported: 0, updated: 1 });
    expect(await sandbox.json('list')).toMatchObject([{ content: 'Mine.' }]);
  });

  test('rows with any value in any field are imported or reported, never fatal', async () => {
    const sandbox = createSandbox();
    const root = join(sandbox.root, 'fuzz');
    const field = fc.constantFrom(
      'id',
      'op',
      'timestamp',
      'target_id',
      'content',
      'confidence',
      'tags',
      'trigger',
      'dwell_until',
      'evidence',
      'generated_at',
      'supersedes',
      'superseded_by',
      'kind',
    );
    const value = fc.oneof(
      fc.jsonValue({ maxDepth: 1 }),
      fc.constantFrom('', id('1'), 'supersede', '9999-12-31T23:59:59-12:00'),
    );
    await fc.assert(
      fc.property(field, value, fc.nat(1e6), (key, fieldValue, salt) => {
        writeFile(
          join(root, 'shop/agents/a.jsonl'),
          toJsonl([
            { ...createEvent('1', 'add', 1, createContentFields(`Row ${salt}.`)), id: `row${salt}`, [key]: fieldValue },
          ]),
        );
        writeFile(
          join(root, 'proposals/2026-12-01.jsonl'),
          toJsonl([createPendingRow('a', { id: `p${salt}`, [key]: fieldValue })]),
        );
        const { imported, updated, proposals, skipped } = importCcgm(sandbox.context(), root);
        expect(imported + updated + proposals + skipped.length).toBe(2);
      }),
      { seed: 4, numRuns: 120, examples: [['timestamp', '9999-12-31T23:59:59-12:00', 1]] },
    );
  });
});

describe('import notes', () => {
  test('one learning per note, with categories from subdirectories and a reason for each skip', async () => {
    const sandbox = createSandbox();
    const write = (path, content) => writeFile(join(sandbox.root, 'notes', path), content);
    write('plain.md', 'Deploy on Tuesdays.\n');
    write(
      'Data Base/Indexes.MD',
      '\ufeff---\r\nType: pitfall\r\ntags: SQL, speed\r\n---\r\n\r\nIndex foreign keys.\r\nAlways.\r\n',
    );
    write(
      'feedback_tests.md',
      '---\nname: tests\ndescription: Test style\nmetadata:\n  type: feedback\n---\nNo mocks of the database.\n',
    );
    write('MEMORY.md', '# Index\n- [Tests](feedback_tests.md) — test style\n');
    write('empty.md', '\n');
    write('long.md', 'word '.repeat(500));
    write('broken.md', '---\nname: [\n---\nText.\n');
    write('wide.md', Buffer.from('\ufeffSaved as UTF-16.', 'utf16le'));
    const report = await sandbox.json('import', 'notes', 'notes', '--project', 'shop');
    expect(listSkipReasons(report)).toEqual(['bad_front_matter', 'empty', 'index', 'not_text', 'too_long']);
    expect(await sandbox.json('list')).toMatchObject([
      { content: 'Index foreign keys.\nAlways.', category: 'Data Base', type: 'pitfall', tags: ['speed', 'sql'] },
      { content: 'No mocks of the database.', category: null, type: 'preference', source: 'observed' },
      { content: 'Deploy on Tuesdays.', project: 'shop', source: 'user-stated' },
    ]);

    sandbox.setClock(1);
    write('plain.md', 'Deploy on Wednesdays.\n');
    expect(await sandbox.json('import', 'notes', 'notes', '--project', 'shop')).toMatchObject({
      imported: 0,
      updated: 1,
    });
  });

  test('any bytes in a note are imported or reported, never fatal', async () => {
    const sandbox = createSandbox();
    const piece = fc.oneof(
      fc.constantFrom('---\n', 'tags:', ' [a, {b: 1}]', 'project: ', 'confidence: ', '\n', '*x', '&a', ' - '),
      fc.string({ unit: 'binary', maxLength: 6 }),
    );
    await fc.assert(
      fc.property(fc.array(piece, { maxLength: 10 }), (pieces) => {
        writeFile(join(sandbox.root, 'notes/a.md'), `---\n${pieces.join('')}\n---\n${pieces[0] ?? ''}`);
        const { imported, updated, skipped } = importNotes(sandbox.context(), join(sandbox.root, 'notes'), {
          defaultProject: 'shop',
        });
        expect(imported + updated + skipped.length).toBe(1);
      }),
      { seed: 5, numRuns: 150 },
    );
    expect(openStore(sandbox.context()).listVisible()).not.toEqual([]);
  });

  test.each([['notes'], ['ccgm']])('import %s of a missing directory fails clearly', async (kind) => {
    const sandbox = createSandbox();
    expect(await sandbox.dream('import', kind, 'missing')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('missing is not a directory'),
    });
  });
});
