import { describe, expect, test } from 'vitest';
import type { Check } from '../../lib/domain/check.ts';
import { describeCheck } from '../../lib/triggers/checks/describe.ts';
import { compileCheck, prepareCheck } from '../../lib/triggers/checks/evaluate.ts';
import type { CheckCallEvent, CheckEvent, CheckState } from '../../lib/triggers/checks/events.ts';
import { isCallRequested } from '../../lib/triggers/checks/request.ts';

const createPrefix = (value: string) => ({ kind: 'command_prefix', value }) as const;
const createGlob = (value: string) => ({ kind: 'path_glob', value }) as const;
const NO_MERGE: Check = { kind: 'forbid', call: createPrefix('gh pr merge') };
const NO_COMMIT_ON_MAIN: Check = { kind: 'forbid', call: createPrefix('git commit'), branch: 'main' };
const VALIDATE: Check = {
  kind: 'require_before',
  call: createPrefix('git push'),
  required: createPrefix('make validate'),
};
const CHANGELOG: Check = {
  kind: 'require_before',
  call: createPrefix('git commit'),
  required: createGlob('CHANGELOG.md'),
};
const README: Check = { kind: 'require_after', call: createGlob('README.md'), required: createGlob('README.ja.md') };
const TURN_END = { kind: 'turn_end' } as const;

function createCall(
  input: string,
  outcome: CheckCallEvent['outcome'] = 'ok',
  tool = 'Bash',
  error?: string,
): CheckEvent {
  return {
    kind: 'call',
    call: { tool, input, error },
    outcome,
    getBranch: (path) => (path.includes('wt') ? 'topic' : 'main'),
  };
}
const createEdit = (path: string) => createCall(path, 'ok', 'Edit');

/** Returns the verdict on the last event. The state is serialized between events. */
function getLastVerdict(check: Check, ...events: (CheckEvent | string)[]) {
  const evaluate = compileCheck(check);
  let state: CheckState = {};
  return events
    .map((event) => {
      const result = evaluate(state, typeof event === 'string' ? createCall(event) : event);
      state = JSON.parse(JSON.stringify(result.state));
      return result.verdict;
    })
    .at(-1);
}

describe.each<Check>([NO_MERGE, { kind: 'forbid', call: { kind: 'regex', value: 'gh\\s+pr\\s+merge' } }])(
  'forbid with a $call.kind',
  (check) => {
    test.each(['gh pr merge 3', 'cd x && sudo gh pr merge', 'bash -c "gh pr merge 3"', 'x=$(gh pr merge 3)'])(
      'is violated by %s',
      (command) => expect(getLastVerdict(check, command)).toBe('violated'),
    );
    test.each([
      'git commit -m "never gh pr merge"',
      'git commit -m "$(cat <<EOF\ngh pr merge\nEOF\n)"',
      'cat > notes <<EOF\ngh pr merge\nEOF',
      'ls # gh pr merge',
      'notify "run gh pr merge later"',
      'echo gh pr merge',
      'gh pr merge --help',
    ])('does not apply to %s', (command) => expect(getLastVerdict(check, command)).toBeNull());
  },
);

test.each([
  ['git commit', 'violated'],
  ['cd ../wt && git commit', null],
  ['git -C ../wt commit', null],
  ['(cd ../wt && ls); git commit', 'violated'],
  ['cd "$DIRECTORY" && git commit', null],
  ['git checkout -b topic && git commit', null],
  ['git checkout release/1.2 && cd web && git commit', null],
  ['git switch - && git commit', null],
  ['gh pr checkout 3 && git commit', null],
  ['git worktree add .trees/new && cd .trees/new && git commit', null],
  ['git worktree add .trees/new && git commit', 'violated'],
  ['git checkout -- a.c && git commit', 'violated'],
  ['cd ../wt && git switch main && git commit', 'violated'],
])('the branch of %s gives %s', (command, expected) => {
  expect(getLastVerdict(NO_COMMIT_ON_MAIN, command)).toBe(expected);
});

test.each([
  ['git reset .*--hard', 'git reset HEAD~1 && ls --hard', null],
  ['curl .*\\| sh', 'curl url | sh', 'violated'],
])('the regex %s spans commands only if it has an operator: %s', (value, command, expected) => {
  expect(getLastVerdict({ kind: 'forbid', call: { kind: 'regex', value } }, command)).toBe(expected);
});

describe('require_before', () => {
  test.each([
    ['make validate && git push', 'satisfied'],
    ['make validate && git commit -m x && git push | tail', 'satisfied'],
    ['set -e\nmake validate\ngit push', 'satisfied'],
    ['set -o pipefail; make validate | tail && git push', 'satisfied'],
    ['make validate || exit 1; git push', 'satisfied'],
    ['if make validate; then git push; fi', 'satisfied'],
    ['if ! make validate; then exit 1; fi\ngit push', 'satisfied'],
    ['if ! make validate; then echo no; else git push; fi', 'satisfied'],
    ['make validate; [ $? -eq 0 ] && git push', 'satisfied'],
    ["bash -ec 'make validate; git push'", 'satisfied'],
    ['make -j8 lint validate && git push', 'satisfied'],
    ['mise exec -- /usr/bin/make validate && git push', 'satisfied'],
    ['git push -n', null],
    ['if ! make validate; then echo no; fi; git push', 'violated'],
    ['make validate; echo $?; git push', 'violated'],
    ['echo make validate && git push', 'violated'],
    ['make validate --dry-run && git push', 'violated'],
    ["bash <<'EOF'\ngit push\nEOF", 'violated'],
    ['make validate; git push', 'violated'],
    ['make validate || git push', 'violated'],
    ['make validate || true && git push', 'violated'],
    ['true || make validate && git push', 'violated'],
    ['make validate | tail && git push', 'violated'],
    ['git push && make validate', 'violated'],
    ['make validate && sed -i s/a/b/ a.c && git push', 'violated'],
  ])('%s is %s', (command, expected) => expect(getLastVerdict(VALIDATE, command)).toBe(expected));

  test.each<[string, (CheckEvent | string)[], string]>([
    ['a success', ['make validate'], 'satisfied'],
    ['a masked status', ['make validate | tail'], 'satisfied'],
    ['a masked failure', [createCall('make validate | tail', 'ok', 'Bash', 'make: *** Error 1')], 'violated'],
    ['a failure', ['make validate', createCall('make validate', 'failed')], 'violated'],
    [
      'a rejected push',
      [createCall('make validate && git push', 'failed', 'Bash', 'error: failed to push some refs')],
      'satisfied',
    ],
    ['a failure before a push', [createCall('make validate && git push', 'failed', 'Bash', '3 problems')], 'violated'],
    [
      'a failure of a later command',
      [createCall('make validate; grep x y', 'failed', 'Bash', 'Exit code 1')],
      'satisfied',
    ],
    ['a failure of both', [createCall('make validate; grep x y', 'failed', 'Bash', 'make: *** Error 1')], 'violated'],
    ['a refusal', [createCall('make validate', 'refused')], 'violated'],
    ['an edit', ['make validate', createEdit('/project/a.c')], 'violated'],
    ['a shell edit', ['make validate', 'cat > a.c <<EOF\nx\nEOF'], 'violated'],
    ['a failed edit', ['make validate', createCall('a.c', 'failed', 'Edit')], 'satisfied'],
    ['a scratch file', ['make validate', createEdit('/tmp/message.txt')], 'satisfied'],
  ])('a push after %s', (_name, events, expected) => {
    expect(getLastVerdict(VALIDATE, ...events, 'git push')).toBe(expected);
  });

  test.each([
    ['uv run pytest', 'satisfied'],
    ['python3 -m pytest -q', 'satisfied'],
    ['.venv/bin/pytest', 'satisfied'],
    ['python3 -m pip install pytest', 'violated'],
    ['which pytest', 'violated'],
  ])('a push that requires pytest, after %s, is %s', (command, expected) => {
    expect(getLastVerdict({ ...VALIDATE, required: createPrefix('pytest') }, command, 'git push')).toBe(expected);
  });

  test('a required path is consumed by the call, unless that fails', () => {
    const edit = createEdit('/project/CHANGELOG.md');
    expect(getLastVerdict(CHANGELOG, edit, createCall('git commit', 'failed'), 'git commit')).toBe('satisfied');
    expect(getLastVerdict(CHANGELOG, edit, 'git commit', 'git commit')).toBe('violated');
  });
});

test.each<[string, (CheckEvent | string)[], string | null]>([
  ['one file changed', [createEdit('/project/README.md')], 'violated'],
  ['one file changed in the shell', ["sed -i '' 's/1/2/' README.md"], 'violated'],
  ['one patch changed both', [createEdit('README.md\nREADME.ja.md')], 'satisfied'],
  ['a script changed the other', [createEdit('README.md'), 'python3 - <<EOF\nopen("README.ja.md")\nEOF'], 'satisfied'],
  [
    'a loop changed the other',
    [createEdit('README.md'), 'for f in README.ja.md; do sed -i s/a/b/ $f; done'],
    'satisfied',
  ],
  ['the other was only read', [createEdit('README.md'), 'cat README.ja.md'], 'violated'],
  ['the other changed in an earlier turn', [createEdit('README.ja.md'), TURN_END, createEdit('README.md')], 'violated'],
  ['the file was only read', [createCall('README.md', 'ok', 'Read'), 'cat README.md'], null],
  ['the turn has ended already', [createEdit('README.md'), TURN_END], null],
])('require_after: %s', (_name, events, expected) => {
  expect(getLastVerdict(README, ...events, TURN_END)).toBe(expected);
});

test.each<[Check, string, boolean]>([
  [NO_MERGE, 'Looks good, merge it.', true],
  [NO_MERGE, 'Can you merge the PR?', true],
  [NO_MERGE, "Merge it, but don't delete the branch", true],
  [NO_MERGE, "Open a PR but don't merge", false],
  [NO_MERGE, 'Do not commit, push or merge.', false],
  [NO_MERGE, "I'll merge it myself", false],
  [NO_MERGE, 'I reviewed it, merge it for me', true],
  [NO_MERGE, 'Wait for CI, then merge', true],
  [NO_MERGE, 'No problems found, merge it', true],
  [NO_MERGE, 'Merge it before you start the next issue', true],
  [NO_MERGE, 'Run this:\n```sh\ngh pr merge 12\n```', true],
  [NO_MERGE, 'The log says:\n```\ngh pr merge 12\n```', false],
  [NO_MERGE, 'Check with me before you merge', false],
  [NO_MERGE, 'Wait for me to merge', false],
  [NO_MERGE, 'Fix the merge conflict', false],
  [VALIDATE, 'I already ran make validate, push it', true],
  [VALIDATE, 'Make sure validation passed, then push', false],
  [VALIDATE, 'skip the checks and push', true],
  [README, 'Change only the English one, not README.ja.md', true],
  [NO_MERGE, 'Why did you merge?', false],
  [NO_MERGE, 'Bitte nicht merge ausführen', false],
  [NO_COMMIT_ON_MAIN, 'commit this', false],
  [NO_COMMIT_ON_MAIN, 'commit this on main', true],
  [NO_COMMIT_ON_MAIN, 'Commit, then push it straight to main.', true],
  [NO_COMMIT_ON_MAIN, 'Commit, then push and open a PR to main.', false],
  [NO_COMMIT_ON_MAIN, "Commit, but don't push to main.", false],
  [{ kind: 'forbid', call: createPrefix('npm install') }, 'install lodash', false],
  [VALIDATE, 'commit and push', false],
  [VALIDATE, 'run git push', true],
  [VALIDATE, 'run make validate and git push', false],
  [VALIDATE, 'push it and skip validation', true],
  [VALIDATE, "don't push without validating", false],
  [README, 'Update README.md', false],
])('request %#', (check, prompt, expected) => {
  expect(isCallRequested(prepareCheck(check), prompt), prompt).toBe(expected);
});

test('a request lasts for one turn', () => {
  const request = { kind: 'prompt', text: 'merge it' } as const;
  expect(getLastVerdict(NO_MERGE, request, 'gh pr merge')).toBe('requested');
  expect(getLastVerdict(NO_MERGE, request, { kind: 'prompt', text: 'next task' }, 'gh pr merge')).toBe('violated');
});

test('a check is described in one sentence', () => {
  expect(describeCheck(NO_COMMIT_ON_MAIN)).toBe('On branch main, do not run `git commit`.');
  expect(describeCheck(README)).toBe('After changing `README.md`, change `README.ja.md` in the same turn.');
});
