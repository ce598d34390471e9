/** Matches the name of a linter, a formatter, or a task or hook that usually runs one. */
export const LINT_COMMAND =
  /lint|fmt\b|\b(?:format|check|verify|ci|ruff|flake8|clippy|credo|rubocop|biome|prettier|black|commit|precommit)\b/;

/** The most violations that are recorded for one call. */
export const MAX_VIOLATIONS_PER_CALL = 40;

/** The `rule` of a violation that running the formatter corrects. */
export const FORMAT_RULE = 'format';

/** The command with which each formatter rewrites files. */
export const FORMAT_COMMANDS: Readonly<Record<string, string>> = {
  biome: 'biome format --write',
  black: 'black',
  gofmt: 'gofmt -w',
  gofumpt: 'gofumpt -w',
  goimports: 'goimports -w',
  mix: 'mix format',
  prettier: 'prettier --write',
  ruff: 'ruff format',
  rustfmt: 'cargo fmt',
};
