const CHECK_COMMAND =
  /(?:^|[\s/:_-])(?:tests?|spec|build|lint|check|checks|typecheck|compile|verify|validate|fmt|format|vet|clippy|bench|ci|pytest|jest|vitest|mocha|rspec|tsc|mypy|pyright|ruff|eslint|rubocop|credo|gofmt|golangci-lint|tox|act|pre-commit)(?:$|[\s:])|^make$/;
const RED_CHECK_OUTPUT =
  /\bFAIL|\b[Aa]ssert|\b\d+ (?:failed|failing|errors?|problems?)\b|error TS\d|\.\w+[:(]\d+[:,]\d+|error\[E\d|test session starts|ELIFECYCLE/;

/** Whether `argv` runs a test, build or lint, whose failure is part of ordinary work. */
export function isCheck(argv: readonly string[]): boolean {
  return CHECK_COMMAND.test(argv.filter((word, index) => index < 4 && !word.startsWith('-')).join(' '));
}

/** Whether `error` is the report of a test, build or lint about the code, and so not about the command. */
export function isRedCheckOutput(error: string): boolean {
  return RED_CHECK_OUTPUT.test(error);
}
