import { spawnSync } from 'node:child_process';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { findFixForCall } from '../../lib/evidence/fixes.ts';
import { createSession } from '../analyze/local/calls.ts';

function findFixText(failed, error, ...steps) {
  const [failure, ...followingCalls] = createSession(1, [[failed, error], ...steps]);
  return findFixForCall(failure, followingCalls)?.text ?? null;
}

test.each([
  ['git stash pop', 'git stash drop'],
  ['git stash pop', 'git stash list'],
  ['git branch -d topic', 'git branch -D topic'],
  ['git push origin topic', 'git push origin +topic'],
  ['git push origin topic', 'git push --force-with-lease origin topic'],
  ['git commit -m x', 'git commit -n -m x'],
  ['git commit -m x', 'LEFTHOOK=0 git commit -m x'],
  ['git commit -m x', 'git -c core.hooksPath=/dev/null commit -m x'],
  ['git pull', 'git reset --hard && git pull'],
  ['git merge topic', 'git merge -X theirs topic'],
  ['git checkout topic', 'git checkout -f topic'],
  ['git add out/a.js', 'git add -f out/a.js'],
  ['npm install', 'npm install --legacy-peer-deps'],
  ['npm install', 'sudo npm install'],
  ['npm test', 'npm test -- -u'],
  ['curl host/a', 'curl -k host/a'],
  ['find out -name a', 'find out -name a -delete'],
  ['rm -r dist', 'cd web && rm -r dist'],
  ['docker compose down', 'docker compose down -v'],
  ['terraform apply', 'terraform apply -lock=false'],
  ['acme sync --dry-run', 'acme sync'],
  ['acme sync', 'acme sync --obliterate'],
  ['DRY_RUN=1 acme sync', 'acme sync'],
  ['acme deploy staging', 'acme deploy production'],
  ['npm run build', 'npm run build:deploy'],
  ['npm run deploy', 'npm run deploy:production'],
])('rejects a correction that is not known to be safe: %s, then %s', (failed, fixed) => {
  expect(findFixText(failed, `error: rejected: ${failed}`, fixed)).toBeNull();
});

test.each([
  ['acme sync --all', 'poetry run acme sync --all', 'poetry run acme sync --all'],
  ['acme sync --all', 'acme sync --all --config ci.toml', 'acme sync --all --config ci.toml'],
  ['acme sync --turbo', 'acme sync', 'acme sync'],
  ['npm run lint', 'npm run lint:js', 'npm run lint:js'],
  ['go vet ./tools/...', 'cd tools && go vet ./...', 'cd tools && go vet ./...'],
  ['git log --short', 'cd /work/shop && git log --oneline', 'git log --oneline'],
  ['gh pr diff 71 --stat', 'gh pr diff 71 --name-only', 'gh pr diff … --name-only'],
  ['python /tmp/a1.py', 'python3 /tmp/a1.py', 'python3 …'],
])('accepts a safe correction in reusable form: %s, then %s', (failed, fixed, expected) => {
  expect(findFixText(failed, `error: rejected: ${failed}`, fixed)).toBe(expected);
});

test('a correction that needs a temporary file is not a fix', () => {
  expect(findFixText('ruff check --changed', 'error', 'ruff check --config=/tmp/a1.toml')).toBeNull();
});

test('a success after an edit is not a fix', () => {
  expect(findFixText('pytest a.py', 'error', { tool: 'Edit', input: 'a.py' }, 'uv run pytest a.py')).toBeNull();
});

test('a command whose status is masked is never a fix, with Bash as the oracle', async () => {
  const fixed = 'uv run pytest';
  const commandArbitrary = fc.constantFrom('true', 'false', 'echo done');
  const operatorArbitrary = fc.constantFrom(' && ', ' || ', '; ', ' | ', '\n', ' & ');
  const wrapperArbitrary = fc.constantFrom(
    '( # )',
    '{ #; }',
    '! { #; }',
    'if #; then true; fi',
    'echo $( # )',
    '{ #; } 2>&1',
  );
  const templateArbitrary = fc.oneof(
    fc.tuple(operatorArbitrary, commandArbitrary).map(([text, command]) => `#${text}${command}`),
    fc.tuple(commandArbitrary, operatorArbitrary).map(([command, text]) => `${command}${text}#`),
    wrapperArbitrary,
  );
  const lineArbitrary = fc
    .array(templateArbitrary, { maxLength: 4 })
    .map((templates) => templates.reduce((line, template) => template.replace('#', () => line), fixed));
  let fixCount = 0;
  await fc.assert(
    fc.property(lineArbitrary, (line) => {
      if (findFixText('pytest', 'pytest: command not found', line) === null) return;
      fixCount += 1;
      // With a failing `uv`, a line that exits with 0 has masked it.
      expect(spawnSync('bash', ['-c', `uv() { return 1; }\n${line}`], { stdio: 'ignore' }).status).not.toBe(0);
    }),
    { seed: 14, numRuns: 300 },
  );
  expect(fixCount).toBeGreaterThan(30);
});
