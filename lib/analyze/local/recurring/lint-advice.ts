// Learnings quote this table, never a linter's message. A rule that it lacks is only named.
const ADVICE_BY_RULES: Readonly<Record<string, string>> = {
  wrapcheck: 'Wrap an error from another package or an interface method: `fmt.Errorf("context: %w", err)`.',
  errcheck: 'Handle every returned error.',
  errorlint: 'Compare errors with `errors.Is` or `errors.As`, and wrap them with `%w`.',
  goconst: 'Use a constant for a repeated string literal, and look for an existing one first.',
  nolintlint: 'Add `//nolint:<linter> // <reason>` only where that linter reports the line.',
  intrange: 'Write a counting loop as `for i := range n`.',
  ireturn: 'Return concrete types, not interfaces.',
  unparam: 'Leave out parameters and results that are unused or always have the same value.',
  embeddedstructfieldcheck: 'Put embedded fields first in a struct, followed by an empty line.',
  'unused-parameter': 'Name an unused parameter `_`.',
  MD022: 'Put an empty line before and after each heading.',
  MD031: 'Put an empty line before and after each fenced code block.',
  MD032: 'Put an empty line before and after each list.',
  MD040: 'Give each fenced code block a language.',
  MD060: 'Keep the pipes and padding of a table consistent in all its rows.',
  'F401 F841 no-unused-vars @typescript-eslint/no-unused-vars': 'Remove the imports and variables that become unused.',
  I001: 'Keep imports sorted and grouped.',
  B904: 'In an `except` block, raise with `from`.',
  '@typescript-eslint/no-explicit-any suspicious/noExplicitAny': 'Use a specific type or `unknown`, not `any`.',
  '@typescript-eslint/no-floating-promises': 'Await or return every promise.',
  'prefer-const': 'Declare a variable with `const` unless it is reassigned.',
  uninlined_format_args: 'Put variables inside the format string: `format!("{name}")`.',
  collapsible_if: 'Merge nested `if` conditions.',
};
const LINE_LENGTH_RULES = new Set(['MD013', 'lll', 'E501', 'max-len', 'Layout/LineLength']);

/** How to write code that passes `rule`, or null if that is unknown. `limit` is the number that the linter reported. */
export function getLintAdvice(rule: string, limit: number | undefined): string | null {
  if (LINE_LENGTH_RULES.has(rule) && limit)
    return `Keep the lines of the files that it checks within ${limit} characters.`;
  return Object.entries(ADVICE_BY_RULES).find(([rules]) => rules.split(' ').includes(rule))?.[1] ?? null;
}
