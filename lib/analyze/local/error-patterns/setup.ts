import type { ErrorPattern } from './error-pattern.ts';

const createSetupPattern = (commandRegex: RegExp, templates: string[], advice?: string): ErrorPattern => ({
  kind: 'setup',
  commandRegex,
  templates,
  advice,
});
const WRONG_DIRECTORY_ADVICE = 'Run it from the folder that holds that file.';

/** The command violates this project's rules, tools or layout. */
export const SETUP_ERROR_PATTERNS: ErrorPattern[] = [
  createSetupPattern(
    /^git push/,
    ['Protected branch update failed', 'push code to protected branches', 'Repository rule violations found'],
    'Push another branch and open a pull request.',
  ),
  createSetupPattern(
    /^git commit/,
    ['subject may not be empty', 'type must be one of'],
    'Write a conventional commit message.',
  ),
  createSetupPattern(/^git commit/, ['header must not be longer than'], 'Keep the first line of the message short.'),
  createSetupPattern(/^git commit/, ["don't commit to branch…Failed"], 'Commit on another branch.'),
  createSetupPattern(
    /^git commit/,
    ['files were modified by this hook', 'Code style issues found', 'is not formatted', 'would be reformatted'],
    'A commit hook checks the formatting: run the formatter first.',
  ),
  createSetupPattern(/^gh pr merge/, [
    'Merge commits are not allowed',
    'Squash merges are not allowed',
    'Rebase merges are not allowed',
    'Auto merge is not allowed',
    'base branch policy prohibits the merge',
  ]),
  createSetupPattern(/^(?:npm|npx|yarn|pnpm|bun)\b/, [
    'This project is configured to use …',
    'for installation in this project',
    'Unsupported URL Type "workspace:"',
    'Unsupported URL Type "catalog:"',
    'ERR_PNPM_ADDING_TO_ROOT',
    'ERR_PNPM_ABORTED_REMOVE_MODULES_DIR_NO_TTY',
  ]),
  createSetupPattern(/^(?:rake|rspec|rails|rubocop)\b/, ['You have already activated'], 'Run it with `bundle exec`.'),
  createSetupPattern(/^cargo run/, ['could not determine which binary to run'], 'Name the binary with `--bin`.'),
  createSetupPattern(/^cargo /, ['no library targets found'], 'This package has only binaries.'),
  createSetupPattern(/^mise /, ['are not trusted']),
  createSetupPattern(/^cargo /, ['could not find `Cargo.toml`'], WRONG_DIRECTORY_ADVICE),
  createSetupPattern(
    /^go /,
    ['go.mod file not found', 'does not contain main module', 'cannot find main module'],
    WRONG_DIRECTORY_ADVICE,
  ),
  createSetupPattern(
    /^(?:npm|pnpm|yarn)\b/,
    ['Could not read package.json', 'No package.json', 'find a package.json'],
    WRONG_DIRECTORY_ADVICE,
  ),
  createSetupPattern(
    /^(?:uv|poetry) /,
    ['No `pyproject.toml` found', 'could not find a pyproject.toml'],
    WRONG_DIRECTORY_ADVICE,
  ),
  createSetupPattern(/^docker[ -]compose/, ['no configuration file provided'], WRONG_DIRECTORY_ADVICE),
  createSetupPattern(/^make\b/, ['no makefile found'], WRONG_DIRECTORY_ADVICE),
  createSetupPattern(
    /^(?:\S*gradlew?|\S*mvnw?)\b/,
    ['does not contain a Gradle build', 'there is no POM in this'],
    WRONG_DIRECTORY_ADVICE,
  ),
  createSetupPattern(
    /^(?:mix|bundle) /,
    ['Could not find a Mix.Project', 'Could not locate Gemfile'],
    WRONG_DIRECTORY_ADVICE,
  ),
  createSetupPattern(/^git /, ['not a git repository'], 'Run it inside the repository.'),
  {
    kind: 'hook',
    templates: ['Hook PreToolUse:… denied this tool', 'PreToolUse:… hook error', 'operation blocked by hook'],
    advice: 'A hook forbids this: do not look for a way around it.',
  },
];
