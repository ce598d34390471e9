import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { toJsonl } from '../../lib/base/jsonl.ts';
import { MAX_LEARNING_CHARS } from '../../lib/domain/limits.ts';
import { createExportRows } from '../../lib/exchange/export/jsonl.ts';
import { toBackendRequest } from '../../lib/model/request.ts';
import { createIndexBuilder } from '../../lib/recall/build-index.ts';
import { readJournals } from '../../lib/journal/read.ts';
import { computeBodyDigest, computeLineHash } from '../../lib/journal/transaction.ts';
import { openStore } from '../../lib/learnings/store.ts';
import { createQuote, seedLearnings } from '../support/builders.ts';
import { createSandbox, writeFile } from '../support/sandbox.ts';

const PASSWORD = '$Invented5ecret';
const COMMAND = `PGPASSWORD='${PASSWORD}' psql`;
const REDACTED_COMMAND = "PGPASSWORD='[REDACTED:secret]' psql";

/** A home whose journal contains `fields` unredacted, as a version with other rules wrote them. */
function createUnredactedHome(fields) {
  const context = createSandbox().context();
  seedLearnings(context, ['Use psql.']);
  const [{ path, lines }] = readJournals(context.home);
  const { transaction } = lines[0];
  Object.assign(transaction.body.changes[0].after, fields);
  transaction.digest = computeBodyDigest(transaction.body);
  transaction.hash = computeLineHash(transaction);
  writeFile(path, toJsonl([transaction]));
  return context;
}

test('a stored secret is not delivered', () => {
  const context = createUnredactedHome({ content: `Use ${COMMAND}` });
  expect(createIndexBuilder(context, context.now())('shop').notes[0].line).toContain(REDACTED_COMMAND);
});

test('a stored secret is not exported from a quote or a trigger', () => {
  const trigger = { kind: 'command_prefix', value: COMMAND };
  const context = createUnredactedHome({ evidence: [createQuote('s1', { text: COMMAND })], trigger, guard: true });
  expect(createExportRows(context, { global: true })).toMatchObject([
    { evidence: [{ text: REDACTED_COMMAND }], trigger: null, guard: false },
  ]);
});

test('a pattern that only resembles a secret stays', () => {
  const trigger = { kind: 'regex', value: 'PGPASSWORD=.+' };
  expect(openStore(createUnredactedHome({ trigger })).listHeads()[0].trigger).toEqual(trigger);
});

test('redacted content stays within the length limit', () => {
  const context = createUnredactedHome({ content: "password='$a' ".padEnd(MAX_LEARNING_CHARS, 'x') });
  expect(openStore(context).listHeads()[0].content).toHaveLength(MAX_LEARNING_CHARS);
});

test('a secret in evidence that was mined earlier is not written to the journal', () => {
  const context = createSandbox().context();
  seedLearnings(context, [{ content: 'Use psql.', evidence: [createQuote('s1', { text: COMMAND })] }]);
  expect(readFileSync(readJournals(context.home)[0].path, 'utf8')).toContain(REDACTED_COMMAND);
});

test('a secret in evidence that was mined earlier is not sent to a model', () => {
  const request = { name: 'map', model: 'm', prompt: { text: '' }, input: [{ text: COMMAND }], schema: z.object({}) };
  expect(JSON.parse(toBackendRequest(request, createSandbox().context().config).input)).toEqual([
    { text: REDACTED_COMMAND },
  ]);
});
