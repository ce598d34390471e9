import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { generateTranscripts } from '../../eval/bench/generate-transcripts.ts';
import { GeneratedSession } from '../../eval/bench/transcript-session.ts';
import { createTextGenerator } from '../../eval/bench/transcript-text.ts';
import { createSeededRandom } from '../../eval/random.ts';
import { activitySchema, sessionSchema } from '../../lib/domain/activity.ts';
import { evidenceSchema } from '../../lib/domain/evidence.ts';
import { readTranscriptHistory } from '../../lib/mine/history.ts';
import { mineFile } from '../../lib/mine/mine-file.ts';
import { readActivity } from '../../lib/evidence/activity.ts';
import { readQueue } from '../../lib/evidence/queue.ts';
import { parseLineFast } from '../../lib/agents/claude/fast-path.ts';
import { createCopilotSession } from '../support/copilot.ts';
import { createSandbox, createTempDirectory, writeFile } from '../support/sandbox.ts';
import { createClaudeSession, createCodexSession } from '../support/transcripts.ts';

const generatedSession = new GeneratedSession(createTextGenerator(createSeededRandom(3)), '/home/dev/shop', 1.8e12);
const generatedRows = (generatedSession.generateTurn(8) + generatedSession.generateTurn(1))
  .trimEnd()
  .split('\n')
  .map((line) => JSON.parse(line));
const image = { type: 'image', source: { type: 'base64', data: 'QUJD'.repeat(70_000) } };
const claudeSession = createClaudeSession()
  .refuse('rm x', 'never')
  .queue('enqueue', 'wait')
  .attach({ type: 'queued_command', prompt: 'p' });
claudeSession.user([{ type: 'text', text: 'like this' }, image]);
claudeSession.call('AskUserQuestion', {}).result('.', { toolUseResult: { answers: { data: 'A' } } });
claudeSession.call('Bash', { command: 'a | b' }).result([
  { type: 'text', text: 'error: é' },
  { type: 'text', text: 'more' },
]);
const trailingFields = { stop_reason: null, usage: generatedRows.find((row) => row.message?.usage).message.usage };
const inputs = [
  { replace_all: false, file_path: 'é.ts', old_string: '"a"', new_string: 'b\\' },
  { path: 'src', pattern: 'x', '-A': 3 },
  { description: 'list', command: 'ls "a b" | head' },
  { todos: [{ content: 'a' }], query: 'q' },
];
for (const [index, input] of inputs.entries()) {
  const call = { type: 'tool_use', id: `toolu_${index}`, name: 'Grep', input, caller: { type: 'direct' } };
  const { usage: _, ...leadingFields } = claudeSession.say('x').rows.at(-1).message;
  claudeSession.rows.at(-1).message = { ...leadingFields, content: [call], ...trailingFields };
  claudeSession.calls.push(call.id);
  claudeSession.result('found');
}
claudeSession.record({ type: 'system', hookErrors: [], preventedContinuation: false, stopReason: 'wait' });
claudeSession.record({ type: 'system', hookErrors: ['no'], preventedContinuation: true, stopReason: 'stop' });
const codexSession = createCodexSession()
  .user('a')
  .fail('make | tail', 'error: b')
  .call('exec', 'cmd: "ls"')
  .result('Script failed')
  .say('c')
  .event({ type: 'task_complete', turn_id: 't' })
  .item({ type: 'function_call', name: 'exec_command', arguments: '{"cmd":"ls é"}', call_id: 'c1' })
  .event({ type: 'exec_command_end', call_id: 'c1', aggregated_output: 'none', exit_code: 2 })
  .item({ type: 'function_call_output', call_id: 'c1', output: 'Exit code: 2\nOutput:\nnone' });
const copilotSession = createCopilotSession()
  .user('a')
  .call('bash', { command: 'make | tail' })
  .result('error: é\n<shellId: 0 completed with exit code 2>')
  .call('apply_patch', '*** Add File: a.ts')
  .answerPermission({ kind: 'denied-interactively-by-user', feedback: 'never' })
  .error('denied', 'b')
  .respond({ message: 'c', requestedSchema: { properties: { d: { enum: ['e'] } } }, content: { d: 'f' } })
  .event('hook.end', { output: { decision: 'block', reason: 'g' } })
  .say('h');
const SAMPLES = [
  ['claude-code', [...generatedRows, ...claudeSession.rows]],
  ['codex', codexSession.user('d').rows],
  ['copilot', copilotSession.rows],
];

const LONE_SURROGATE = /(?<!\\)\\ud[89a-f]/;
const TEXT_FRAGMENTS = [
  '"',
  '\\',
  '\\"',
  '}]}',
  '],"stop_reason":',
  '{"parentUuid":',
  'é',
  '商',
  '😀',
  '\ud83d',
  '\u2028',
  '\0',
  '\nerror: x',
  ' | ',
];
const textArbitrary = fc
  .array(fc.constantFrom(...TEXT_FRAGMENTS, 'progress', 'assistant', '<synthetic>'), { maxLength: 5 })
  .map((parts) => parts.join(''));
const recordLikeArbitrary = fc.constantFrom(...generatedRows.slice(0, 8), [[]], {
  type: 'assistant',
  uuid: 'u',
  timestamp: '2027-01-01',
});
const mutationArbitrary = fc.record({
  indexSeed: fc.nat(),
  operation: fc.constantFrom('replace', 'replace', 'delete', 'move', 'insert'),
  key: fc.constantFrom('type', 'is_error', 'stop_reason', 'usage', 'uuid', 'model', 'command', 'item', 'other'),
  value: fc.oneof(textArbitrary, textArbitrary, recordLikeArbitrary, fc.jsonValue({ maxDepth: 1 })),
});
const mutationsArbitrary = fc.array(mutationArbitrary, { minLength: 5, maxLength: 40 });

function listMembers(value) {
  if (typeof value !== 'object' || value === null) return [];
  return Object.keys(value).flatMap((key) => [[value, key], ...listMembers(value[key])]);
}

function serializeMutatedRows(rows, mutations) {
  const clonedRows = structuredClone(rows);
  const members = clonedRows.flatMap(listMembers);
  for (const { indexSeed, operation, key, value } of mutations) {
    const [owner, name] = members[(indexSeed * 7919) % members.length];
    const originalValue = owner[name];
    if (operation !== 'replace') delete owner[name];
    if (operation === 'insert') owner[key] = structuredClone(value);
    if (operation !== 'delete') owner[name] = operation === 'replace' ? structuredClone(value) : originalValue;
  }
  return clonedRows.map((row) => JSON.stringify(row));
}

function mineText(path, agent, content, plain = false) {
  const file = { path: writeFile(path, content), agent, size: Buffer.byteLength(content) };
  return Array.fromAsync(mineFile({ file, from: null, plain }));
}

test('the samples cover every kind of fast-path record', () => {
  const kinds = SAMPLES[0][1].map((row) => parseLineFast(Buffer.from(JSON.stringify(row)).toString('latin1'))?.kind);
  expect(new Set(kinds)).toEqual(new Set(['unused', 'reply', 'success', undefined]));
});

test('a nested member is not mistaken for a top-level one', () => {
  const reply = generatedRows.find((row) => parseLineFast(JSON.stringify(row))?.kind === 'reply');
  const quoted = { a: 1, type: 'assistant', uuid: 'u', timestamp: '2020-01-01T00:00:00.000Z' };
  expect(parseLineFast(JSON.stringify({ ...reply, message: { ...reply.message, quoted } }))).toBeNull();
  const prompt = { parentUuid: null, attachment: { type: 'file' }, type: 'user', last: { type: 'attachment', a: 1 } };
  expect(parseLineFast(JSON.stringify(prompt))).toBeNull();
});

test('the fast path equals a full parse, for arbitrarily mutated records', async () => {
  const [agent, rows] = SAMPLES[0];
  const path = join(createTempDirectory(), 'a.jsonl');
  const property = fc.property(mutationsArbitrary, fc.nat(), fc.nat(), async (mutations, lineSeed, lengthSeed) => {
    const lines = serializeMutatedRows(rows, mutations);
    const lineIndex = lineSeed % (lines.length - 1);
    const hasSamePrefix = lines[lineIndex].slice(0, 13) === lines[lineIndex + 1].slice(0, 13);
    if (hasSamePrefix)
      lines.splice(
        lineIndex,
        2,
        lines[lineIndex].slice(0, 14 + (lengthSeed % lines[lineIndex].length)) + lines[lineIndex + 1],
      );
    const content = `${lines.join('\n')}\n`;
    expect(await mineText(path, agent, content)).toEqual(await mineText(path, agent, content, true));
  });
  await fc.assert(property, { seed: 1, numRuns: 120, endOnFailure: true });
});

test.each(SAMPLES)(
  'on corrupt input, the %s reader does not throw and yields only schema-valid rows',
  async (agent, rows) => {
    const path = join(createTempDirectory(), 'a.jsonl');
    const byteEditsArbitrary = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 6 });
    const property = fc.property(mutationsArbitrary, byteEditsArbitrary, async (mutations, byteEdits) => {
      const bytes = Buffer.from(serializeMutatedRows(rows, mutations).join('\n'));
      for (const [indexSeed, byte] of byteEdits) bytes[(indexSeed * 7919) % bytes.length] = byte;
      const [{ result, endState }] = await mineText(path, agent, bytes);
      expect(endState).not.toHaveProperty('error');
      const rowsBySchema = [
        [evidenceSchema, result.evidence],
        [activitySchema, result.activity],
        [sessionSchema, [...result.sessions.values()]],
      ];
      for (const [schema, minedRows] of rowsBySchema)
        for (const row of minedRows) schema.parse({ ...row, id: row.id || 'assigned-later', project: 'shop' });
      expect(JSON.stringify(result.evidence)).not.toMatch(LONE_SURROGATE);
      expect(JSON.stringify(result.activity)).not.toMatch(LONE_SURROGATE);
    });
    await fc.assert(property, { seed: 2, numRuns: 120, endOnFailure: true });
  },
);

test('mining only the activity yields the same activity', async () => {
  const sandbox = createSandbox();
  generateTranscripts(sandbox.agents.claudeProjects, { bytes: 2e6, files: 5 });
  const fullResult = await readTranscriptHistory(sandbox.context());
  const { activity, evidence } = await readTranscriptHistory(sandbox.context(), { activityOnly: true });
  expect(activity).toEqual(fullResult.activity);
  expect(evidence.length).toBeLessThan(fullResult.evidence.length);
});

test.each([
  { bytes: 70e6, files: 30 },
  { bytes: 6e6, files: 2000 },
])('mining $files files with worker threads equals single-threaded mining', async (input) => {
  const sandbox = createSandbox();
  generateTranscripts(sandbox.agents.claudeProjects, input);
  const singleThreadResult = await readTranscriptHistory(sandbox.context());
  expect((await sandbox.dream('step', 'mine')).exitCode).toBe(0);
  expect(readQueue(sandbox.home)).toEqual(singleThreadResult.evidence);
  expect([...readActivity(sandbox.home)]).toEqual(singleThreadResult.activity);
  expect(singleThreadResult.activity.length).toBeGreaterThan(1000);
});
