import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { classifyScores } from '../../lib/evaluate/rows.ts';
import { loadSelectedTasks, loadSuiteTasks } from '../../lib/evaluate/tasks.ts';
import { writeTaskFiles, passesCheck, snapshotDirectory } from '../../lib/evaluate/work-directory.ts';
import { readCannedSession, writeUserTask } from '../support/evals.ts';
import { createSandbox, createTempDirectory, writeFile } from '../support/sandbox.ts';

function passesAllChecks({ fixture, grader }, writtenFiles) {
  const directory = createTempDirectory();
  writeTaskFiles(directory, { ...fixture.files, ...writtenFiles });
  return grader.checks.every((check) => passesCheck(check, directory, snapshotDirectory(directory)));
}

test('each bundled grader fails the unchanged fixture, passes the informed files, and passes the uninformed files only in a canary', () => {
  const { home } = createSandbox();
  const tasks = loadSuiteTasks(home, true);
  expect(tasks).toHaveLength(9);
  expect(loadSuiteTasks(home, false).map(({ kind }) => kind)).toEqual(['canary', 'contradiction', 'dreamed', 'uplift']);
  for (const task of tasks) {
    const { informed, uninformed } = readCannedSession(task.id);
    expect(passesAllChecks(task, {}), task.id).toBe(false);
    expect(passesAllChecks(task, informed), task.id).toBe(true);
    expect(passesAllChecks(task, uninformed), task.id).toBe(task.kind === 'canary');
  }
});

test('checks read only regular files in the working directory, and fail for a missing file', () => {
  const directory = createTempDirectory();
  writeTaskFiles(directory, { 'a.txt': 'One\r\nTwo\r\n', '.hidden/b.log': '' });
  symlinkSync(writeFile(join(createTempDirectory(), 'outside.txt'), 'Two'), join(directory, 'link.txt'));
  const gradeCheck = (kind, path, pattern, flags = '') =>
    passesCheck({ kind, path, pattern, flags }, directory, snapshotDirectory(directory));
  expect(gradeCheck('regex', 'a.txt', '^two')).toBe(false);
  expect(gradeCheck('regex', 'a.txt', '^two', 'im')).toBe(true);
  expect(gradeCheck('not_regex', 'a.txt', 'x')).toBe(true);
  expect(gradeCheck('not_regex', 'missing.txt', 'x')).toBe(false);
  expect(gradeCheck('file_exists', 'a.txt')).toBe(true);
  expect(gradeCheck('regex', 'link.txt', 'Two')).toBe(false);
  expect(gradeCheck('glob_empty', '', '**/*.log')).toBe(false);
  expect(gradeCheck('glob_empty', '', '*.md')).toBe(true);
});

test.each([
  [{ fixture: { files: { '../out.txt': '' } } }, /\.\.\/out\.txt: must be a path inside/],
  [{ id: 'uplift-error-codes' }, /id: must be unique, but "uplift-error-codes" is also used by/],
  [{ tools: ['Bash'] }, /tools\.0: must be/],
  [{ tools: ['Bash(*)'] }, /tools\.0: must be/],
  [{ promt: 'x' }, /promt: unknown key/],
  [{ live_store: true }, /live_store: must be "recent"/],
  [{ grader: { checks: [{ id: 'a', kind: 'regex', path: 'a', pattern: '(' }] } }, /checks\.0\.pattern/],
  [{ seed_learnings: [{ content: 'x', trigger: { kind: 'regex', value: '(' } }] }, /seed_learnings\.0\.trigger/],
  [
    { kind: 'dreamed', transcript_corpus: ['missing.jsonl'], noise_corpus: ['missing.jsonl'] },
    /expected a transcript at/,
  ],
])('a task with %j is rejected with its path and the cause', (fields, expectedMessage) => {
  const sandbox = createSandbox();
  const path = writeUserTask(sandbox, fields);
  expect(() => loadSuiteTasks(sandbox.home, false)).toThrow(expectedMessage);
  expect(() => loadSuiteTasks(sandbox.home, false)).toThrow(path);
});

test.each([
  [-1, 'inconclusive'],
  [-0.9, 'neutral'],
  [1.4, 'neutral'],
  [1.5, 'uplift'],
])('in the smoke suite, a delta of %d without a confirmed regression is %s', (delta, bucket) => {
  expect(classifyScores({ full_context: null, delta })).toBe(bucket);
});

test('tasks are selected by id, file, directory or glob, including a file with a BOM and CRLF line endings', () => {
  const { home, root } = createSandbox();
  const task = {
    id: 'mine',
    kind: 'uplift',
    prompt: 'x',
    grader: { checks: [{ id: 'a', kind: 'file_exists', path: 'a' }] },
  };
  const path = writeFile(
    join(root, 'my tasks', 'Mine.JSON'),
    `\ufeff${JSON.stringify(task, null, 2).replaceAll('\n', '\r\n')}`,
  );
  for (const selector of [path, join(root, 'my tasks'), join(root, 'my tasks', 'M*')]) {
    expect(loadSelectedTasks(home, [selector, 'canary-page-count']).map(({ id }) => id)).toEqual([
      'mine',
      'canary-page-count',
    ]);
  }
  expect(() => loadSelectedTasks(home, ['nothing'])).toThrow(
    'Expected --tasks to match a task id or a task file, got "nothing".',
  );
});

test.each([
  [8, 7, 9, 100, 'regression'],
  [4, 9, 8, 100, 'high_value'],
  [4, 9, 9.5, 40, 'high_value'],
  [4, 9, 9, 100, 'inconclusive'],
  [9, 9.5, 9, 100, 'redundant'],
  [2, 3, 9, 100, 'gap'],
])(
  'scores of %d (baseline), %d (treatment) and %d (full_context), at %d%% of the tokens, are %s',
  (baselineScore, treatmentScore, fullContextScore, treatmentTokens, bucket) => {
    const createArmSummary = (mean_score, mean_input_tokens = 100) => ({ mean_score, mean_input_tokens });
    const scores = {
      baseline: createArmSummary(baselineScore),
      treatment: createArmSummary(treatmentScore, treatmentTokens),
      full_context: createArmSummary(fullContextScore),
      delta: treatmentScore - baselineScore,
    };
    expect(classifyScores(scores)).toBe(bucket);
  },
);
