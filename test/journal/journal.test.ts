import { appendFileSync, cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { readJournals } from '../../lib/journal/read.ts';
import { verifyJournals } from '../../lib/journal/verify.ts';
import { runTransaction } from '../../lib/learnings/transact.ts';
import { openStore } from '../../lib/learnings/store.ts';
import { seedLearnings } from '../support/builders.ts';
import { createSandbox, readDirectoryFiles } from '../support/sandbox.ts';

function createSeededJournal() {
  const sandbox = createSandbox();
  for (const content of ['First rule.', 'Zweite Regel: größer.', 'Third rule.'])
    seedLearnings(sandbox.context(), [content]);
  const path = join(sandbox.home.store, readdirSync(sandbox.home.store)[0]);
  const listContents = () =>
    openStore(sandbox.context())
      .listVisible()
      .map(({ content }) => content);
  return {
    sandbox,
    path,
    listContents,
    rewriteJournal: (transform) => writeFileSync(path, transform(readFileSync(path, 'utf8'))),
  };
}

test('the home and the journal are private', () => {
  const { sandbox, path } = createSeededJournal();
  expect(statSync(sandbox.home.root).mode & 0o777).toBe(0o700);
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test('a callback that throws records nothing', () => {
  const { sandbox } = createSeededJournal();
  const before = readDirectoryFiles(sandbox.home.store);
  const callback = ({ record }) => {
    record({ actor: 'person', op: 'resume' });
    throw new Error('half done');
  };
  expect(() => runTransaction(sandbox.context(), callback)).toThrow('half done');
  expect(readDirectoryFiles(sandbox.home.store)).toEqual(before);
});

test('a truncated last line is ignored and saved, and the hash chain stays valid', async () => {
  const { sandbox, path, listContents } = createSeededJournal();
  appendFileSync(path, '{"v":1,"id":"torn');
  expect(listContents()).toHaveLength(3);
  await sandbox.json('add', 'Fourth rule.');
  expect(listContents()).toHaveLength(4);
  expect((await sandbox.json('doctor')).ok).toBe(true);
  expect(Object.values(readDirectoryFiles(join(sandbox.home.state, 'torn-writes')))).toEqual(['{"v":1,"id":"torn']);
});

test('a multi-line write that is truncated at any byte is atomic', async () => {
  const { sandbox, path, listContents } = createSeededJournal();
  const start = statSync(path).size;
  seedLearnings(sandbox.context(), ['A.', 'B.', 'C.']);
  const originalBytes = readFileSync(path);
  await fc.assert(
    fc.property(fc.integer({ min: start, max: originalBytes.length }), (end) => {
      writeFileSync(path, originalBytes.subarray(0, end));
      seedLearnings(sandbox.context(), ['After.']);
      expect(listContents()).toHaveLength(end >= originalBytes.length - 1 ? 7 : 4);
      expect(verifyJournals(readJournals(sandbox.home))).toEqual([]);
    }),
    { seed: 1, numRuns: 40, examples: [[originalBytes.length - 1], [originalBytes.indexOf(0x0a, start) + 1]] },
  );
});

test.each([
  ['its text', (text) => text.replace('Zweite', 'Dritte')],
  ['its actor', (text) => text.replace(/(\n.*?)"person"/, '$1"auto"')],
  ['an added key', (text) => text.replace('\n{', '\n{"x":1,')],
  ['its text blanked', (text) => text.replace(/(\n.*?"body":).*/, '$1null}')],
  ['a removed line', (text) => text.replace(/\n.*/, '')],
  ['garbage', (text) => text.replace(/\n.*/, '\nnot json')],
])('doctor fails and names the line for %s', async (_, transform) => {
  const { sandbox, path, rewriteJournal } = createSeededJournal();
  rewriteJournal(transform);
  const { exitCode, stdout } = await sandbox.dream('doctor');
  expect(exitCode).toBe(1);
  expect(stdout).toContain(`${path} line 2:`);
});

test('any changed byte is detected, and never crashes the reader', async () => {
  const { sandbox, path } = createSeededJournal();
  const originalBytes = readFileSync(path);
  await fc.assert(
    fc.property(fc.nat(originalBytes.length - 2), fc.integer({ min: 1, max: 255 }), (offset, bitMask) => {
      const bytes = Buffer.from(originalBytes);
      bytes[offset] ^= bitMask;
      writeFileSync(path, bytes);
      expect(verifyJournals(readJournals(sandbox.home))).not.toEqual([]);
    }),
    { seed: 2, numRuns: 400 },
  );
});

test('a journal saved with a BOM, CRLF and no last newline can be read, verified and appended to', async () => {
  const { sandbox, listContents, rewriteJournal } = createSeededJournal();
  rewriteJournal((text) => `\ufeff${text.trimEnd().replaceAll('\n', '\r\n\r\n')}`);
  seedLearnings(sandbox.context(), ['Fourth rule.']);
  expect(listContents()).toHaveLength(4);
  expect((await sandbox.json('doctor')).ok).toBe(true);
});

test('a line from a newer format is an error that asks for a newer version', async () => {
  const { sandbox, path } = createSeededJournal();
  appendFileSync(path, '{"v":99}\n');
  expect((await sandbox.dream('list')).stderr).toMatch(/line 4 .* needs a newer version/);
});

test('a copied home writes a file of its own', async () => {
  const { sandbox } = createSeededJournal();
  const copy = join(sandbox.root, 'copy');
  cpSync(sandbox.home.root, copy, { recursive: true });
  await sandbox.json('add', 'Only here.', '--home', copy);
  expect(readdirSync(join(copy, 'store'))).toHaveLength(2);
  expect(await sandbox.json('list', '--home', copy)).toHaveLength(4);
});
