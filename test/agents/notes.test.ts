import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { getAutoMemoryDirectory } from '../../lib/agents/claude/directories.ts';
import { readLoadedRules } from '../../lib/agents/loaded-rules.ts';
import { readNote, readNotes } from '../../lib/agents/notes.ts';
import { BLOCK_END, BLOCK_START } from '../../lib/text/export-block.ts';
import { createSandbox, createTempDirectory, writeFile } from '../support/sandbox.ts';

const NOTE =
  '---\nName: Deploys\ndescription: How to ship\nmetadata:\n  type: Feedback\n---\n\nTag first.\nThen push.\n';
const readNoteFromText = (text) => readNote(writeFile(join(createTempDirectory(), 'note.md'), text));

test.each([NOTE, `\ufeff${NOTE.replaceAll('\n', '\r\n')}`, `\n${NOTE}`])('reads front matter (variant %#)', (text) => {
  const expected = { name: 'Deploys', description: 'How to ship', type: 'feedback', body: 'Tag first.\nThen push.' };
  expect(readNoteFromText(text)).toMatchObject({ ...expected, problem: null });
});

test('text between two horizontal rules is part of the body', () => {
  expect(readNoteFromText('---\nTag first.\n---\nThen push.')).toMatchObject({
    name: 'note',
    body: '---\nTag first.\n---\nThen push.',
  });
});

test.each(['name: [open', 'name: *star'])(
  'invalid front matter (%s) is reported, and the body is preserved',
  (line) => {
    expect(readNoteFromText(`---\n${line}\n---\nTag first.`)).toMatchObject({
      body: 'Tag first.',
      problem: expect.stringContaining('YAML'),
    });
  },
);

test('subdirectories are categories, and a symlink loop is not followed', () => {
  const directory = createTempDirectory();
  for (const name of ['a.md', 'ops/deploy/B.MD', 'c.txt']) writeFile(join(directory, name), 'text');
  mkdirSync(join(directory, 'directory.md'));
  symlinkSync(directory, join(directory, 'loop'));
  symlinkSync(join(directory, 'ops'), join(directory, 'linked.md'));
  expect(readNotes(directory).map(({ name, category }) => ({ name, category }))).toEqual([
    { name: 'a', category: null },
    { name: 'B', category: 'ops/deploy' },
  ]);
  expect(readNotes(join(directory, 'missing'))).toEqual([]);
});

test('loaded rules include user, ancestor and project files, and omit the export block and secrets', () => {
  const sandbox = createSandbox();
  const repository = join(sandbox.root, 'work', 'shop');
  writeFile(join(sandbox.agents.claude, 'CLAUDE.md'), '# Mine\n- user rule\n- DB_PASSWORD=hunter2hunter2');
  writeFile(join(sandbox.root, 'work', 'CLAUDE.md'), 'parent\nrule');
  writeFile(join(repository, 'AGENTS.md'), `agents rule\n\n${BLOCK_START}\n- exported\n${BLOCK_END}\n`);
  writeFile(join(repository, '.claude', 'rules', 'db.md'), '---\ntitle: db\n---\ndirectory rule');
  writeFile(join(getAutoMemoryDirectory(sandbox.context(), repository), 'MEMORY.md'), '1. memory rule');
  writeFile(join(sandbox.root, 'work', 'blog', 'CLAUDE.md'), 'sibling rule');
  mkdirSync(join(repository, 'CLAUDE.md'));
  const texts = readLoadedRules(sandbox.context(), [repository]).map(({ text }) => text);
  expect(texts).toEqual(
    expect.arrayContaining(['user rule', 'parent rule', 'agents rule', 'directory rule', 'memory rule']),
  );
  expect(texts.join()).not.toMatch(/exported|hunter2|sibling|Mine/);
});
