import { describe, expect, it } from 'vitest';
import { WITHDRAWAL_REASONS } from '../../../lib/analyze/withdrawal/reasons.ts';
import { compileMistake, compileTrigger } from '../../../lib/triggers/compile.ts';
import { proposeLearnings, createSession } from './calls.ts';

// The failing command, its error, and the corrected command. `#` is replaced by the session's day.
const MISTAKES = [
  ['grep -rnP "a+" src#', 'grep: invalid option -- P\nusage: grep [-abcd]', 'grep -rnE "a+" src#'],
  ['date -d @170#', 'date: illegal option -- d', 'date -r 170#'],
  ['du --max-depth=1 d#', 'du: illegal option -- -\nusage: du', 'du -d 1 d#'],
  ['find d# -printf %p', 'find: -printf: unknown primary or operator', 'find d# -print'],
  ['git log --no-stat -#', 'fatal: unrecognized argument: --no-stat', 'git log -#'],
  ['git stash list --all-refs -#', "error: unknown option `all-refs'", 'git stash list -#'],
  ['cargo test t# --nocapture', "error: unexpected argument '--nocapture' found", 'cargo test t# -- --nocapture'],
  ['go test -timeoutt 5s ./p#', 'flag provided but not defined: -timeoutt', 'go test -timeout 5s ./p#'],
  ['uv run pytest --cov t#.py', 'pytest: error: unrecognized arguments: --cov', 'uv run pytest t#.py'],
  ['kubectl -n n# version --short', 'error: unknown flag: --short', 'kubectl -n n# version'],
  ['./gradlew test --filter T#', "Unknown command-line option '--filter'.", './gradlew test --tests T#'],
  ['cargo nextest run t#', 'error: no such command: `nextest`', 'cargo test t#'],
  ['docker compose up s#', "docker: 'compose' is not a docker command.", 'docker-compose up s#'],
  ['docker compose logs app -n #', 'no such service: app', 'docker compose logs web -n #'],
  ['npm run typecheck', 'npm error Missing script: "typecheck"', 'npm run type-check'],
  ['pnpm typecheck', ' ERR_PNPM_RECURSIVE_EXEC_FIRST_FAIL  Command "typecheck" not found', 'pnpm tsc'],
  ['make -j# lint', "make: *** No rule to make target `lint'.  Stop.", 'make -j# check'],
  ['mise run fmt', 'mise ERROR no task fmt found', 'mise run format'],
  ['just tests', 'error: Justfile does not contain recipe `tests`.', 'just test'],
  ['./gradlew lintAll', "Task 'lintAll' not found in root project 'shop'.", './gradlew lint'],
  ['gh pr view # --json title,merged', 'Unknown JSON field: "merged"', 'gh pr view # --json title,mergedAt'],
  ['rg --type tsx x d#', 'rg: unrecognized file type: tsx', 'rg --type ts x d#'],
  ['git diff main..HEAD -U#', "fatal: ambiguous argument 'main..HEAD': unknown revision", 'git diff master..HEAD -U#'],
  ['git checkout main', "error: pathspec 'main' did not match any file(s) known to git", 'git checkout master'],
  ['python s#.py', 'zsh: command not found: python', 'python3 s#.py'],
  ['pytest t#.py', '/bin/bash: line 1: pytest: command not found', 'uv run pytest t#.py'],
  ['timeout # make run', 'fish: Unknown command: timeout', 'make run'],
  ['gradle build', 'sh: 1: gradle: not found', './gradlew build'],
  ['./deploy.sh v#', 'zsh: permission denied: ./deploy.sh', 'bash ./deploy.sh v#'],
  ['python3 s#.py', "ModuleNotFoundError: No module named 'yaml'", 'uv run python3 s#.py'],
  ['npm install p#', 'npm error Unsupported URL Type "workspace:": workspace:*', 'pnpm install p#'],
  ['pip install p#', 'error: externally-managed-environment', 'uv pip install p#'],
  ["sed -i 's/a/b/' f#", 'sed: 1: "f#": invalid command code f', "sed -i '' 's/a/b/' f#"],
  ['docker exec -it c# ls', 'the input device is not a TTY', 'docker exec c# ls'],
  ['pip install p#[dev]', 'zsh: no matches found: p#[dev]', 'pip install "p#[dev]"'],
  ['gh api repos/a?page=#', '(eval):1: no matches found: repos/a?page=#', "gh api 'repos/a?page=#'"],
  ['grep -r x --include=*.e# .', "fish: No matches for wildcard '--include=*.e#'.", 'grep -r x --include="*.e#" .'],
  ['cat /w#/app/config/env', 'cat: /w#/app/config/env: Is a directory', 'ls /w#/app/config/env'],
  ['cat src/config.ts', 'cat: src/config.ts: No such file or directory', 'cat lib/config.ts'],
  ['gh pr merge # --merge', 'GraphQL: Merge commits are not allowed on this repository.', 'gh pr merge # --squash'],
  ['npm add p#', 'PreToolUse:Bash hook error: [guard.sh]: This project uses pnpm, not npm.', 'pnpm add p#'],
  ['npm test', 'npm error enoent Could not read package.json', 'cd web && npm test'],
  ['ruff check f#', 'zsh: command not found: ruff', 'source .venv/bin/activate && ruff check f#'],
  ['cat tests/t#.py', 'cat: tests/t#.py: No such file or directory', 'cat test/t#.py'],
  ['source venv/bin/activate', 'source: no such file or directory: venv/bin/activate', 'source .venv/bin/activate'],
  ['uv run mypy p#', 'error: Failed to spawn: `mypy`', 'uvx mypy p#'],
  ['rm f#', 'PreToolUse:Bash hook error: [guard.sh]: Use trash instead of rm', 'trash f#'],
  // No error pattern matches these.
  ['grep -rn cart d#', 'Search with rg in this repository', 'rg -n cart d#'],
  ['acme deploy --now s#', 'Fehler: Sofortiges Ausrollen ist abgeschaltet', 'acme deploy --now s# --config=ci'],
  ['terraform plan -target m#', 'Error: No value for required variable', 'terraform plan -target m# -var-file=dev'],
  ['go test ./p#', 'open /c/go-build/#: operation not permitted', 'GOCACHE=/tmp/c go test ./p#'],
];
// The corrected command contains the failing one, so no trigger can distinguish them.
const NO_TRIGGER = /^(?:terraform|sed|acme)/;

describe.each(MISTAKES)('%s', (failing, error, corrected) => {
  const createDaySession = (day) => {
    const [input, output, fix] = [failing, error, corrected].map((text) => text.replaceAll('#', day));
    return createSession(day, [[`${input} 2>&1`, `Exit code 1\n${output}`], 'pwd', fix]);
  };

  it('becomes one learning with the fix, whose matchers match the next failure and not the next success', () => {
    const [learning, ...otherLearnings] = proposeLearnings(createDaySession(1), createDaySession(2));
    const [failure, , success] = createDaySession(3);
    expect(otherLearnings).toEqual([]);
    expect(WITHDRAWAL_REASONS.filter(({ appliesTo }) => appliesTo({ ...learning, producer: 'local' }))).toEqual([]);
    const fixText = learning.content.split('What worked: ')[1];
    const addedWords = corrected.split(' ').filter((word) => !failing.split(' ').includes(word) && !word.includes('#'));
    expect(addedWords.filter((word) => !fixText.includes(word))).toEqual([]);
    expect(fixText).not.toContain(`\`${failing.replaceAll('#', '1')}\``);
    expect(compileMistake(learning.mistake)(failure)).toBe(true);
    expect(compileMistake(learning.mistake)(success)).toBe(false);
    const matchesTrigger = learning.trigger ? compileTrigger(learning.trigger) : () => false;
    expect(matchesTrigger(failure)).toBe(!NO_TRIGGER.test(failing));
    expect(matchesTrigger(success)).toBe(false);
  });
});

it.each([
  ['a failing test', ['npm test', 'FAIL src/a.test.ts\n1 failed'], 'npm test -- -t other'],
  ['a failing build', ['cargo build', 'error[E0425]: cannot find value `x` in this scope'], 'cargo build'],
  ['a failing lint', ['ruff check .', 'F401 imported but unused'], 'ruff check --fix .'],
  ['a transient network error', ['git fetch', 'fatal: unable to access: Could not resolve host'], 'git fetch --all'],
  ['a dirty working tree', ['git pull', 'error: cannot pull with rebase: You have unstaged changes.'], 'git pull'],
  ['a lock', ['acme up', 'Error: could not acquire the state lock'], 'acme up --config=ci'],
  ['a lock file', ['mv .git/index.lock old', 'mv: .git/index.lock: No such file or directory'], 'pwd'],
  ['a JSON response', ['acme up', '{"errors":["a","b"],"ok":false,"retry":false}'], 'acme up --config=ci'],
  [
    'a refusal by the guard',
    ['npm run build', 'PreToolUse:Bash hook error: <dreaming-notes>\nUse pnpm.'],
    'pnpm run build',
  ],
  ['a search with no matches', ['grep -r x src', 'Exit code 1'], 'grep -ri x src'],
  ['a file existence check', ['ls .env', 'ls: .env: No such file or directory'], 'ls -a'],
  ['an error that a log quotes', { input: 'cat ci.log', error: 'bash: jq: command not found\nbad substitution' }, 'ls'],
  ['a refusal by a user', { input: 'rm -r build', outcome: 'refused', error: 'The user said no to it' }, 'rm build'],
  ['a test that lacks a module', ['pytest', "ModuleNotFoundError: No module named 'cart'"], 'pytest'],
])('proposes no learning for %s', (_name, ...steps) => {
  expect(proposeLearnings(createSession(1, steps), createSession(2, steps), createSession(3, steps))).toEqual([]);
});
