import { expect, it } from 'vitest';
import { CallHistory } from '../../../lib/analyze/local/call-history.ts';
import { isResolved } from '../../../lib/analyze/local/resolution.ts';
import { createSession } from './calls.ts';

const MISSING_SCRIPT = [['npm run lint', 'npm error Missing script: "lint"']];
const MISSING_PROGRAM = [['ruff check .', 'zsh: command not found: ruff']];
const IGNORED_PATH = [['git add out/a.js', 'The following paths are ignored by one of your .gitignore files:\nout']];
const PROTECTED_BRANCH = [['git push origin main', 'Protected branch update failed']];
const UNFORMATTED = [['git commit -m x', 'Code style issues found'], 'npm run format', 'git commit -m x'];

function isResolvedAfter(failingSteps, laterCommand, laterProject = 'shop') {
  const history = new CallHistory().add([
    ...[1, 2].flatMap((day) => createSession(day, failingSteps)),
    ...[3, 4].flatMap((day) => createSession(day, [laterCommand], laterProject)),
  ]);
  const [{ failures }] = history.listFailureGroups();
  expect(failures).toHaveLength(2);
  return isResolved({ project: '_global', failures }, history);
}

it.each([
  ['npm run lint', MISSING_SCRIPT],
  ['npm run lint 2>&1 | tail -5', MISSING_SCRIPT],
  ['ruff format --check src', MISSING_PROGRAM],
  ['git add out/b.js', IGNORED_PATH],
  ['git push origin main', PROTECTED_BRANCH],
])('two sessions in which `%s` succeeds resolve its mistake', (command, failingSteps) => {
  expect(isResolvedAfter(failingSteps, command)).toBe(true);
});

it.each([
  ['cd web && npm run lint', MISSING_SCRIPT],
  ['npm run lint --workspaces', MISSING_SCRIPT],
  ['source .venv/bin/activate && ruff check .', MISSING_PROGRAM],
  ['PATH=.venv/bin ruff check .', MISSING_PROGRAM],
  ['which ruff && ruff check . || true', MISSING_PROGRAM],
  ['git add -f out/a.js', IGNORED_PATH],
  ['git push origin feature', PROTECTED_BRANCH],
  ['git push origin main | tail -1', PROTECTED_BRANCH],
  ['git commit -m x', UNFORMATTED],
])('`%s` does not show that the mistake is resolved', (command, failingSteps) => {
  expect(isResolvedAfter(failingSteps, command)).toBe(false);
});

it('ignores successes in another project', () => {
  expect(isResolvedAfter(MISSING_SCRIPT, 'npm run lint', 'blog')).toBe(false);
});
