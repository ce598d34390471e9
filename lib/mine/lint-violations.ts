import { stripVTControlCharacters } from 'node:util';
import type { LintViolation } from '../domain/activity.ts';
import { FORMAT_COMMANDS, FORMAT_RULE, MAX_VIOLATIONS_PER_CALL } from '../evidence/linters.ts';
import { redactText } from '../text/redact.ts';
import { copyString } from '../text/truncate.ts';

interface ReportFormat {
  linter: string;
  /** Matches one line, with the optional groups `path` and `rule`. Without `rule`, the file is unformatted. */
  lineRegex: RegExp;
  /** Required of the command if the line alone does not identify the linter. */
  commandRegex?: RegExp;
  /** For a linter that prints the path on a line of its own: whether it precedes or follows the rule. */
  pathLine?: 'before' | 'after';
}

const MAX_SCANNED_CHARS = 30_000;
const MAX_LINE_CHARS = 500;
const MAX_RULE_CHARS = 60;
const TASK_PREFIX = /^\[[\w-]+:[\w:-]+\] /;
const PATH_LINE = /^(?:--> )?(?<path>(?:[A-Z]:)?[^\s:]+\.\w+)(?::\d+.*)?$/;
const LENGTH_LIMIT = /(?:Expected: |maximum of |Maximum allowed is |too long \(\d+ > |too long\. \[\d+\/)(\d{2,3})\b/;
const UNFORMATTED_NOTICE = /\b(?:not (?:properly )?formatted|unformatted|mix format failed)\b/i;

const REPORT_FORMATS: readonly ReportFormat[] = [
  ...['gofmt', 'gofumpt', 'goimports'].map((linter) => ({
    linter,
    lineRegex: new RegExp(`^(?<path>\\S+\\.go):\\d+.* \\(${linter}\\)$`),
  })),
  { linter: 'gofmt', lineRegex: /^(?<path>[\w./\\-]+\.go)$/, commandRegex: /\bgofmt(?: -s)? -l\b/ },
  { linter: 'ruff', lineRegex: /^Would reformat: (?<path>\S+)$/ },
  { linter: 'ruff', lineRegex: /^unformatted: File would be reformatted$/, pathLine: 'after' },
  { linter: 'black', lineRegex: /^would reformat (?<path>\S+)$/ },
  { linter: 'prettier', lineRegex: /^\[warn\] (?<path>\S+\.\w+)$/ },
  { linter: 'rustfmt', lineRegex: /^Diff in (?<path>\S+\.rs)(?::\d+| at line \d+):$/ },
  { linter: 'biome', lineRegex: /^(?<path>\S+) format ━/ },
  // These linters have many rules, and start the message with the name of the rule.
  {
    linter: 'golangci-lint',
    lineRegex: /^(?<path>\S+\.go):\d+:\d+: (?<rule>[\w-]+): .* \((?:revive|staticcheck|gosec|govet|gocritic)\)$/,
  },
  {
    linter: 'golangci-lint',
    lineRegex: /^(?<path>\S+\.go):\d+(?::\d+)?: .* \((?!typecheck|revive|staticcheck|govet)(?<rule>[a-z][a-z\d]+)\)$/,
    commandRegex: /lint|check|commit|\bci\b/,
  },
  { linter: 'markdownlint', lineRegex: /^(?<path>\S+?):\d+(?::\d+)? (?:error )?(?<rule>MD\d{3})\// },
  { linter: 'ruff or flake8', lineRegex: /^(?<path>\S+\.pyi?):\d+:\d+: (?<rule>[A-Z]{1,5}\d{3,4}) / },
  { linter: 'ruff or flake8', lineRegex: /^(?<rule>[A-Z]{1,5}\d{3,4}) \S/, pathLine: 'after' },
  { linter: 'pylint', lineRegex: /^(?<path>\S+\.py):\d+:\d+: [CRW]\d{4}: .* \((?<rule>[a-z-]+)\)$/ },
  {
    linter: 'ESLint',
    lineRegex: /^\d+:\d+ +error .* {2}(?<rule>(?:@?[a-z\d-]+\/){0,2}[a-z][a-z\d-]+)$/,
    pathLine: 'before',
  },
  { linter: 'biome', lineRegex: /^(?<path>\S+?):\d+:\d+ lint\/(?<rule>\w+\/\w+) / },
  { linter: 'RuboCop', lineRegex: /^(?<path>\S+?):\d+:\d+: [CWE]: (?:\[Correctable\] )?(?<rule>\w+(?:\/\w+)+): / },
  { linter: 'clippy', lineRegex: /^= help: for further .*\/rust-clippy\/\S+#(?<rule>[a-z_]+)$/, pathLine: 'before' },
];

/** The distinct rule and path pairs in `output`. No message text is retained, since any file can supply it. */
export function extractLintViolations(command: string, output: string): LintViolation[] {
  const text = stripVTControlCharacters(output.slice(0, MAX_SCANNED_CHARS));
  const lines = text.split('\n').map((line) => line.slice(0, MAX_LINE_CHARS).replace(TASK_PREFIX, '').trim());
  const formats = REPORT_FORMATS.filter(({ commandRegex }) => commandRegex?.test(command) ?? true);
  const violations = new Map<string, LintViolation>();
  let precedingPath: string | undefined;
  for (const [index, line] of lines.entries()) {
    if (violations.size >= MAX_VIOLATIONS_PER_CALL) break;
    precedingPath = parsePathLine(line) ?? precedingPath;
    const format = formats.find(({ lineRegex }) => lineRegex.test(line));
    if (!format) continue;
    const { rule = FORMAT_RULE, path: inlinePath } = format.lineRegex.exec(line)?.groups ?? {};
    const path = inlinePath ?? (format.pathLine === 'before' ? precedingPath : parsePathLine(lines[index + 1]));
    if (!path || rule.length > MAX_RULE_CHARS) continue;
    const limit = LENGTH_LIMIT.exec(line)?.[1];
    violations.getOrInsertComputed(`${rule} ${path}`, () => ({
      linter: format.linter,
      rule: copyString(redactText(rule)),
      path: copyString(redactText(path)),
      ...(limit && { limit: Number(limit) }),
    }));
  }
  return violations.size > 0 ? [...violations.values()] : extractFormatterNotices(text);
}

function parsePathLine(line = ''): string | undefined {
  return PATH_LINE.exec(line)?.groups?.path;
}

/** A hook or script can report unformatted code with the name of a formatter and no path. */
function extractFormatterNotices(text: string): LintViolation[] {
  const notice = UNFORMATTED_NOTICE.exec(text);
  const noticeText = notice ? text.slice(notice.index, notice.index + MAX_LINE_CHARS) : '';
  return Object.entries(FORMAT_COMMANDS)
    .filter(([, command]) => noticeText.includes(command))
    .map(([linter]) => ({ linter, rule: FORMAT_RULE }));
}
