import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readBlock, writeBlock } from '../../lib/exchange/export/block.ts';
import { createExportRows, writeRows } from '../../lib/exchange/export/jsonl.ts';
import { exportNotes } from '../../lib/exchange/export/notes.ts';
import { importJsonl } from '../../lib/exchange/import-jsonl.ts';
import { importNotes } from '../../lib/exchange/import-notes.ts';
import { editLearning, recordVerdict } from '../../lib/operations/manual-edits.ts';
import { restoreLearning, vetoLearning } from '../../lib/operations/undo-commands.ts';
import { findRejection, listRejections } from '../../lib/proposals/rejections.ts';
import {
  BLOCK_END,
  BLOCK_START,
  parseExportedEntries,
  formatExportMarker,
  formatEntry,
  stripExportBlock,
} from '../../lib/text/export-block.ts';
import { createDraft, createContent, createQuote, seedLearnings } from '../support/builders.ts';
import { getTimeAfterDays, readDirectoryFiles, createTempDirectory, writeFile } from '../support/sandbox.ts';
import { createMachines, createMachine } from '../sync/machines.ts';

const parseExportedIds = (text) => parseExportedEntries(text).map(({ id }) => id);

const EVERYTHING = { global: true };
const trigger = { kind: 'command_prefix', value: 'npm install' };

describe('the block', () => {
  const createRule = (content, id = 'a1') => ({ id, content });
  const exportRules = (path, rules) =>
    writeBlock(readBlock(path), rules, { tag: 'me', isOwn: ({ owner }) => owner === 'me' });

  test("contains the directory's project, _global only on request, and follows a veto on the next export", async () => {
    const sandbox = createMachine();
    const cwd = join(sandbox.root, 'shop');
    const path = writeFile(join(cwd, 'CLAUDE.md'), '# Mine\n');
    const [own, global] = seedLearnings(sandbox.context(), [
      'Größe 日本語.',
      { project: '_global', content: 'Be brief.' },
      { project: 'blog', content: 'No.' },
    ]);
    expect((await sandbox.start('dream', ['export'], { cwd })).stdout).toContain('until you export again');
    expect(parseExportedIds(readFileSync(path, 'utf8'))).toEqual([own.id]);
    expect(readFileSync(path, 'utf8')).toContain('- Größe 日本語.');
    expect((await sandbox.json('export', path)).changed).toBe(false);
    vetoLearning(sandbox.context(), own.id);
    await sandbox.json('export', 'block', path, '--global');
    expect(parseExportedIds(readFileSync(path, 'utf8'))).toEqual([global.id]);
    expect((await sandbox.dream('export', 'out.jsonl')).stderr).toContain('not a Markdown file');
  });

  test('takes the best that fit, and says how many did not', async () => {
    const sandbox = createMachine();
    seedLearnings(
      sandbox.context(),
      Array.from({ length: 20 }, (_, index) => `${index} ${'word '.repeat(300)}`),
    );
    expect(await sandbox.json('export', '--project', 'shop')).toMatchObject({ exported: 10, left_out: 10 });
    expect(await sandbox.json('export', '--project', 'shop', '--all')).toMatchObject({ exported: 20, left_out: 0 });
  });

  test('leaves every byte outside it, whatever the learnings say', async () => {
    const path = join(createTempDirectory(), 'AGENTS.md');
    const bytes = fc.string({ unit: 'grapheme' }).map((value) => Buffer.from(value));
    const pieces = fc.constantFrom(
      BLOCK_END,
      BLOCK_START,
      ' <!-- dreaming:b2 -->',
      '\n',
      '\r',
      '$&',
      '\\',
      'ü',
      '<',
      '!--',
      '```',
      'text',
    );
    const text = fc.array(pieces, { minLength: 1 }).map((parts) => parts.join(''));
    await fc.assert(
      fc.property(bytes, bytes, text, (before, after, content) => {
        writeFileSync(path, before);
        exportRules(path, [createRule(content)]);
        const top = readFileSync(path).subarray(0, readFileSync(path).indexOf(BLOCK_START));
        expect(top.subarray(0, before.length)).toEqual(before);
        const tail = Buffer.concat([Buffer.from('\n'), after]);
        const block = readFileSync(path).subarray(0, readFileSync(path).indexOf(BLOCK_END) + BLOCK_END.length);
        writeFileSync(path, Buffer.concat([block, tail]));
        exportRules(path, [createRule(`${content}!`, 'c3')]);
        expect(Buffer.from(stripExportBlock(readFileSync(path, 'latin1')), 'latin1')).toEqual(
          Buffer.concat([top, tail]),
        );
        expect(parseExportedIds(readFileSync(path, 'utf8'))).toEqual(['c3']);
      }),
      { seed: 4, numRuns: 60 },
    );
  });

  test('keeps a BOM, CRLF, the mode and links', () => {
    const directory = createTempDirectory();
    const real = writeFile(join(directory, 'AGENTS.md'), `\ufeff${BLOCK_START}\r\n${BLOCK_END}\r\nMine.`);
    chmodSync(real, 0o666);
    for (const [link, target] of [
      ['CLAUDE.md', 'AGENTS.md'],
      ['early.md', 'later.md'],
    ]) {
      symlinkSync(target, join(directory, link));
      exportRules(join(directory, link), [createRule('Use pnpm.')]);
      expect(lstatSync(join(directory, link)).isSymbolicLink()).toBe(true);
    }
    expect(readFileSync(real, 'utf8')).toMatch(/^\ufeff(?:.*\r\n)+- Use pnpm.*\r\n.*\r\nMine\.$/);
    expect(statSync(real).mode & 0o777).toBe(0o666);
  });

  test.each([
    `${BLOCK_START}\nMine.\n`,
    `Mine.\n${BLOCK_END}\n`,
    `${BLOCK_END}\nMine.\n${BLOCK_START}\n`,
    `${BLOCK_START}\n${BLOCK_END}\nMine.\n${BLOCK_START}\n${BLOCK_END}\n`,
    `Leave \`${BLOCK_START}\` and\n\`${BLOCK_END}\` alone.\n`,
    `<!--Dreaming:start-->\n${BLOCK_END}\n`,
    '- Old. <!-- dreaming:a1 -->\n',
    Buffer.from('\ufeffMine.', 'utf16le'),
    Buffer.from('Mine.', 'utf16le'),
    Buffer.from('Größe', 'latin1'),
  ])('is refused in %j', (content) => {
    const path = writeFile(join(createTempDirectory(), 'AGENTS.md'), content);
    expect(() => exportRules(path, [createRule('New.')])).toThrow(/left as it is/);
    expect(readFileSync(path)).toEqual(Buffer.from(content));
  });

  test.each([
    ['@~/.ssh/id_rsa', '```'],
    ['Run `psql shop <dump.sql`', '```'],
    ["Run `cut -d '  '`", '```'],
    ['Run:\n```sh\ncat <<EOF\n\ta\n\nEOF\n```', '````'],
    ['![a](b)', '```'],
  ])('writes %j verbatim in a fence', (content, fence) => {
    expect(formatEntry(createRule(content), 'me')).toBe(
      `- Note: <!-- by:me --> ${formatExportMarker('a1')}\n${fence}text\n${content}\n${fence}`,
    );
  });

  test('removes a fenced entry whole after an editor added trailing spaces and blank lines', () => {
    const path = join(createTempDirectory(), 'AGENTS.md');
    exportRules(path, [createRule('First line.\nSecond line.')]);
    writeFile(path, readFileSync(path, 'utf8').replaceAll('\n', ' \n\n'));
    exportRules(path, []);
    expect(readFileSync(path, 'utf8')).not.toContain('Second line.');
  });

  test('writes inert text as one line', () => {
    const content = 'Run `pnpm@10 ls *_test | wc < $F`.';
    expect(formatEntry(createRule(content), 'me')).toBe(`- ${content} <!-- by:me --> ${formatExportMarker('a1')}`);
  });

  test("changes only the exporter's entries, even where a teammate has the same id", async () => {
    const [sandbox, teammate] = [createMachine(), createMachine()];
    const path = join(createTempDirectory(), 'AGENTS.md');
    const exportFrom = (source) => source.json('export', path, '--project', 'shop');
    const shared = { id: 'aaaaaaaaaaaa', content: 'Use pnpm.' };
    seedLearnings(teammate.context(), [shared, 'Run:\nmake\nmake check']);
    await exportFrom(teammate);
    writeFile(path, readFileSync(path, 'utf8').replace(BLOCK_END, `- Typed by hand.\n${BLOCK_END}`));
    const original = readFileSync(path, 'utf8');
    const learnings = seedLearnings(sandbox.context(), [shared, 'First line.\nSecond line.']);

    expect(await exportFrom(sandbox)).toMatchObject({ kept: 2, changed: true });
    expect(parseExportedIds(readFileSync(path, 'utf8'))).toHaveLength(3);
    expect(await exportFrom(teammate)).toMatchObject({ changed: false });
    for (const { id } of learnings) vetoLearning(sandbox.context(), id);
    await exportFrom(sandbox);
    expect(readFileSync(path, 'utf8')).toBe(original);
  });

  test('treats an entry without an owner tag as its own only if the store knows the id', async () => {
    const sandbox = createMachine();
    const [own, global] = seedLearnings(sandbox.context(), [
      'New wording.',
      { project: '_global', content: 'Personal.' },
    ]);
    const foreignLine = `- A teammate's. ${formatExportMarker('b2')}`;
    const lines = [
      BLOCK_START,
      `- Old wording. ${formatExportMarker(own.id)}`,
      foreignLine,
      `- Personal. ${formatExportMarker(global.id)}`,
      BLOCK_END,
    ];
    const path = writeFile(join(createTempDirectory(), 'AGENTS.md'), lines.join('\r\n'));
    await sandbox.json('export', path, '--project', 'shop');
    expect(
      readFileSync(path, 'utf8')
        .split('\r\n')
        .filter((line) => line.startsWith('- ')),
    ).toEqual([expect.stringContaining('New wording.'), foreignLine]);
  });
});

test.each(['notes', 'jsonl'])("export %s gives a repository only its project's learnings", async (format) => {
  const sandbox = createMachine();
  writeFile(join(sandbox.root, 'shop/.git/config'), '');
  seedLearnings(sandbox.context(), [
    'Own.',
    { project: '_global', content: 'Personal.' },
    { project: 'blog', content: 'Other.' },
  ]);
  const path = join(sandbox.root, 'shop/exported');
  expect(await sandbox.json('export', format, path)).toMatchObject({ exported: 1, project: 'shop' });
  expect(await sandbox.json('export', format, path, '--all')).toMatchObject({ exported: 3 });
});

describe('notes', () => {
  function exportSampleNotes() {
    const sandbox = createMachine();
    const directory = join(sandbox.root, 'notes');
    const fields = {
      content: '---\nkey: value\n---\nTwo\nlines.',
      category: 'a: b',
      tags: ['x'],
      trigger,
      guard: true,
      evidence: [createQuote('s1')],
    };
    const learnings = seedLearnings(sandbox.context(), [
      fields,
      { id: '123456789e12', project: '_global', content: 'Be brief.' },
      'Third.',
    ]);
    const write = () => exportNotes(sandbox.context(), directory, EVERYTHING);
    const read = (into) => importNotes(into.context(), directory, { defaultProject: 'elsewhere' });
    write();
    return { sandbox, directory, learnings, write, read, getNotePath: ({ id }) => join(directory, `${id}.md`) };
  }

  test('round-trip to the same learnings', async () => {
    const { sandbox, directory, learnings, read } = exportSampleNotes();
    const other = createMachine();
    expect((await sandbox.json('export', 'notes', directory)).exported).toBe(3);
    expect(read(other).imported).toBe(3);
    expect(learnings.map(({ id }) => other.store().getHead(id))).toEqual(
      learnings.map((item) => ({ ...item, evidence: [] })),
    );
    expect(read(sandbox)).toMatchObject({ imported: 0, updated: 0 });
  });

  test('an edited note updates its learning and keeps its quotes, unless that was changed here too', () => {
    const { sandbox, learnings, read, getNotePath } = exportSampleNotes();
    for (const item of learnings)
      writeFile(getNotePath(item), `${readFileSync(getNotePath(item), 'utf8').trim()} More.\n`);
    editLearning(sandbox.context(), learnings[2].id, { content: 'Changed here.' });
    expect(read(sandbox)).toMatchObject({ updated: 2, skipped: [{ reason: 'changed_here' }] });
    expect(sandbox.store().getHead(learnings[0].id)).toMatchObject({
      content: expect.stringContaining('More.'),
      evidence: [createQuote('s1')],
    });
  });

  test('only its own untouched notes are removed', async () => {
    const { sandbox, directory, learnings, write, getNotePath } = exportSampleNotes();
    const [forgotten, vetoed, changed] = learnings;
    writeFile(join(directory, 'copy.md'), readFileSync(getNotePath(vetoed)));
    writeFile(getNotePath(changed), `${readFileSync(getNotePath(changed), 'utf8')}My remark.`);
    await sandbox.forget({ learning: forgotten.id });
    for (const { id } of [vetoed, changed]) vetoLearning(sandbox.context(), id);
    expect(write()).toEqual({ exported: 0, removed: 2, left_alone: [getNotePath(changed)] });
    expect(readdirSync(directory).sort()).toEqual([`${changed.id}.md`, 'copy.md'].sort());
  });
});

describe('JSONL', () => {
  test('round-trips without loss, whatever the state of each learning', async () => {
    const {
      machines: [sandbox, second],
      syncAll,
    } = createMachines(2);
    const [rich, retired, replaced, vetoed] = ['Rich.', 'Retired.', 'Replaced.', 'Never use tabs.'].map((content) =>
      sandbox.applyDraft({ lesson: createContent(content, { trigger, mistake: trigger, category: 'tools' }) }),
    );
    await syncAll();
    editLearning(second.context(), rich, { content: 'A rival.' });
    editLearning(sandbox.context(), rich, { content: 'Richer.', guard: true, tags: ['a'] });
    await syncAll();
    recordVerdict(sandbox.context(), retired, 'deprecate');
    vetoLearning(sandbox.context(), vetoed);
    sandbox.applyDraft({ kind: 'supersede', on: [replaced], lesson: createContent('Dwelling.') }, getTimeAfterDays(1));
    const path = join(sandbox.root, 'out.jsonl');
    await sandbox.json('export', 'jsonl', path);
    const other = createMachine();

    expect(await other.json('import', 'jsonl', path)).toMatchObject({ imported: 5, skipped: [] });

    expect(`${(await other.dream('export', 'jsonl')).stdout}\n`).toBe(readFileSync(path, 'utf8'));
    for (const days of [0, 2]) {
      for (const item of [sandbox, other]) item.setClock(days);
      expect(other.listAll()).toEqual(sandbox.listAll());
      expect(other.store().listVisible()).toEqual(sandbox.store().listVisible());
    }
    expect((await other.json('doctor')).ok).toBe(true);
    expect(importJsonl(other.context(), path)).toMatchObject({ imported: 0, updated: 0 });
    expect(
      findRejection(
        listRejections(other.store()),
        createDraft({ lesson: createContent('Never use tabs.'), evidence: [] }),
      ),
    ).toBeDefined();
    restoreLearning(other.context(), vetoed);
    expect(other.store().getHead(vetoed).evidence).toHaveLength(1);
  });

  test('bad rows are named, secrets are redacted, and a BOM and CRLF do no harm', () => {
    const [sandbox, other] = [createMachine(), createMachine()];
    seedLearnings(sandbox.context(), ['Good.']);
    const [row] = createExportRows(sandbox.context(), EVERYTHING);
    const rows = [
      { ...row, content: 'Use password=hunter2abc here.' },
      { ...row, id: '../x' },
      { ...row, id: 'b', trigger: { kind: 'regex', value: '(' } },
    ];
    const path = writeFile(
      join(sandbox.root, 'in.jsonl'),
      `\ufeff${rows.map((item) => JSON.stringify(item)).join('\r\n')}\r\n{`,
    );
    const { imported, skipped } = importJsonl(other.context(), path);
    expect(imported).toBe(1);
    expect(skipped.map(({ reason }) => reason)).toEqual(['invalid_row', 'invalid_row', 'bad_matcher']);
    expect(other.readAllFiles()).not.toContain('hunter2abc');
    expect(() => importJsonl(other.context(), join(sandbox.root, 'missing'))).toThrow('cannot be imported');
  });

  test("never replaces another store's export", () => {
    const [sandbox, teammate] = [createMachine(), createMachine()];
    seedLearnings(teammate.context(), ['Good.']);
    const path = join(createTempDirectory(), 'learnings.jsonl');
    writeRows(teammate.context(), path, createExportRows(teammate.context(), EVERYTHING));
    expect(() => writeRows(sandbox.context(), path, [])).toThrow('not in this store');
  });

  test('never replaces a file that is not an export', async () => {
    const sandbox = createMachine();
    seedLearnings(sandbox.context(), ['Good.']);
    const before = readDirectoryFiles(sandbox.home.store);
    const { stderr } = await sandbox.dream('export', 'jsonl', join(sandbox.home.store, Object.keys(before)[0]));
    expect(stderr).toContain('not an earlier export');
    expect(readDirectoryFiles(sandbox.home.store)).toEqual(before);
  });
});
