import { join } from 'node:path';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { takeCorruptRows } from '../../lib/base/corrupt-rows.ts';
import { readValidRows } from '../../lib/base/jsonl.ts';
import { readForgottenIds } from '../../lib/evidence/ledger.ts';
import { seedLearnings } from '../support/builders.ts';
import { createSandbox, createTempDirectory, writeFile } from '../support/sandbox.ts';

test('corrupt rows are counted once, however often the file is read', () => {
  const path = writeFile(join(createTempDirectory(), 'rows.jsonl'), '1\r\n\r\n{\n"text"\n2\n');
  readValidRows(path, z.number());
  expect(readValidRows(path, z.number())).toEqual([1, 2]);
  expect(takeCorruptRows()).toEqual({ rowCount: 2, messages: [expect.stringContaining('the first on line 3')] });
});

test('a command and a step report the corrupt rows that they skip', async () => {
  const sandbox = createSandbox();
  const [{ id }] = seedLearnings(sandbox.context(), ['Use pnpm.']);
  const path = writeFile(join(sandbox.home.injectionLog, '2027-01-01.jsonl'), '{\n');
  expect((await sandbox.dream('why', id)).stderr).toContain(`Corrupt rows skipped in ${path}: 1`);
  expect((await sandbox.dream('step', 'recurrence', '--json')).stdout).toContain('"corrupt_rows": 1');
});

test('a corrupt row in the list of forgotten ids is an error', () => {
  const { home } = createSandbox();
  writeFile(join(home.evidence, 'forgotten.jsonl'), '{\n');
  expect(() => readForgottenIds(home)).toThrow('forgotten.jsonl line 1');
});
