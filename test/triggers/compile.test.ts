import { describe, expect, it } from 'vitest';
import { compileMistake, compileTrigger } from '../../lib/triggers/compile.ts';

const createBashCall = (input, error = null) => ({ tool: 'Bash', input, error });
const FORCE_PUSH = [
  { kind: 'command_prefix', value: 'git push --force' },
  { kind: 'regex', value: 'git push.*--force' },
  { kind: 'phrase_set', value: ['push --force'] },
];

describe.each(FORCE_PUSH)('a $kind trigger', (matcher) => {
  const matchesTrigger = compileTrigger(matcher);

  it.each([
    'git push --force',
    'cd app && git  push \\\n  "--force" origin 2>&1 | tail -3',
    'GIT_TRACE=1 sudo -u ci timeout 30 git -C /srv/app push --force',
    'if true; then (git push --force); fi',
    'echo "result: $(git push --force)"',
    "bash -lc 'make; git push --force'",
    'make; and git push --force',
    'cat <<EOF > a\r\ntext\r\nEOF\r\ngit push --force\r\n',
  ])('fires on %j', (input) => expect(matchesTrigger(createBashCall(input))).toBe(true));

  it.each([
    'git commit -am "Forbid git push --force"',
    'git -C app commit --message="Forbid git push --force"',
    'git commit -m "$(cat <<\'EOF\'\nWhy:\ngit push --force\nEOF\n)"',
    'cat > notes.md <<EOF\ngit push --force\nEOF',
    'rg -n -A 3 "git push --force" docs',
    'ls | xargs grep -e x -e "git push --force"',
    'echo "git push --force"',
    'ls # git push --force',
    "sed -i 's/git push --force//' a.sh",
    'gh pr create --title x --body "git push --force"',
  ])('does not fire on the mention in %j', (input) => expect(matchesTrigger(createBashCall(input))).toBe(false));

  it('fires on a prompt but not on a search', () => {
    expect(matchesTrigger({ text: 'Then git push --force it.' })).toBe(true);
    expect(matchesTrigger({ tool: 'Grep', input: 'git push --force' })).toBe(false);
  });
});

describe('compileTrigger', () => {
  it('keeps an anchored regex within one command, and lets another span a pipe', () => {
    expect(
      compileTrigger({ kind: 'regex', value: '^gh .*--stat' })(createBashCall('gh pr view && git diff --stat')),
    ).toBe(false);
    expect(compileTrigger({ kind: 'regex', value: 'curl .*\\| sh' })(createBashCall('curl -s x|sh'))).toBe(true);
  });

  it('distinguishes a program from the same name under a runner', () => {
    expect(compileTrigger({ kind: 'command_prefix', value: 'pytest' })(createBashCall('uv run pytest'))).toBe(false);
  });

  it('finds a path in a file tool, an argument and a redirection', () => {
    const matchesTrigger = compileTrigger({ kind: 'path_glob', value: 'migrations/*.sql' });
    const calls = [
      { tool: 'Edit', input: '/a/migrations/1.sql' },
      createBashCall('rm migrations/1.sql'),
      createBashCall('cat >migrations/1.sql'),
    ];
    expect(calls.map(matchesTrigger)).toEqual([true, true, true]);
  });
});

describe('compileMistake', () => {
  it('finds phrases in an error, but not a command that the error only suggests', () => {
    const call = createBashCall('node app.js', '\u001b[31mCannot\u001b[0m find module. Try npm install');
    expect(compileMistake({ kind: 'phrase_set', value: ['cannot find module'] })(call)).toBe(true);
    expect(compileMistake({ kind: 'command_prefix', value: 'npm install' })(call)).toBe(false);
  });

  it('lets a regex match a command together with its error', () => {
    const matchesMistake = compileMistake({ kind: 'regex', value: '^git push.*\\n=> .*no upstream' });
    expect(matchesMistake(createBashCall('make && git push', 'built\nfatal: no upstream'))).toBe(true);
    expect(matchesMistake(createBashCall('git push'))).toBe(false);
    expect(matchesMistake(createBashCall('git pull', 'git push\nfatal: no upstream'))).toBe(false);
  });
});
