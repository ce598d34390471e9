import { MAX_EXCERPT_CHARS } from '../domain/limits.ts';
import { GUARD_REFUSAL_EXCERPT, isGuardRefusal } from '../evidence/guard-refusal.ts';
import { HIDDEN_FAILURE } from '../text/hidden-failure.ts';
import { truncateEnd } from '../text/truncate.ts';
import { redactAndTruncateMiddle, redactAndTruncateEnd, truncateAtWordBoundary } from './redact-truncate.ts';

const MAX_INPUT_CHARS = 2000;
const MAX_HEREDOC_CHARS = 300;
const MAX_LINE_CHARS = 240;
const SEARCHED_CHARS = 6000;
// oxlint-disable-next-line no-control-regex
const ANSI_ESCAPE = /\u001b\[[\d;?]*[A-Za-z]/g;
const HEREDOC_START = /<<-?[ \t]*["'\\]?(\w{1,40})["']?[^\n]{0,500}\n/g;
const LONG_MESSAGE_ARGUMENT =
  /( (?:-a?m|--message|--body|--notes)[ =])(?:"(?:[^"\\]|\\.){300,20000}"|'[^']{300,20000}')/gs;
const ERROR_WORDS =
  /error|\berr\b|err_|fatal|fail|panic|exception|not found|no such|denied|not permitted|cannot|can't|could not|couldn't|unable to|invalid|unknown|unrecognized|unexpected|undefined|missing|no match|no module|not a |does not exist|refused|rejected|timed out|usage:/i;

/** Redacts and truncates `input`. Long here-documents and messages are removed first, to retain later commands. */
export function sanitizeCallInput(input: string): string {
  const mayContainLongHeredoc = input.length > MAX_HEREDOC_CHARS && input.includes('<<');
  const command = mayContainLongHeredoc ? stripHeredocBodies(input) : input;
  return redactAndTruncateEnd(
    command.length > MAX_INPUT_CHARS ? command.replace(LONG_MESSAGE_ARGUMENT, '$1"…"') : command,
    MAX_INPUT_CHARS,
  );
}

/** Returns the lines of `output` that state the error, or else its start and end. */
export function extractErrorExcerpt(output: string): string {
  if (isGuardRefusal(output)) return GUARD_REFUSAL_EXCERPT;
  const lines = prepareOutputForSearch(output)
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line !== '');
  const fullText = lines.join('\n');
  if (fullText.length <= MAX_EXCERPT_CHARS) return redactAndTruncateMiddle(fullText, MAX_EXCERPT_CHARS);
  const errorLines = [...new Set(lines.filter((line) => HIDDEN_FAILURE.test(line) || ERROR_WORDS.test(line)))];
  if (errorLines.length === 0) return redactAndTruncateMiddle(fullText, MAX_EXCERPT_CHARS);
  // Lines that are certainly errors come before those that only match `ERROR_WORDS`, such as a test's name.
  const definiteErrorLines = errorLines.filter((line) => HIDDEN_FAILURE.test(line));
  const statusLines = lines.slice(0, 1).filter((line) => /^Exit code -?\d+$/.test(line));
  return joinLinesWithinLimit(new Set([...statusLines, ...definiteErrorLines, ...errorLines]));
}

/** Returns the lines of `output` that show a partial failure of a command whose exit status is 0 or unknown. */
export function findHiddenError(output: string): string | null {
  const text = prepareOutputForSearch(output);
  if (!HIDDEN_FAILURE.test(text)) return null;
  const lines = text.split('\n');
  // The line after an error often names its object.
  const errorLines = lines.flatMap((line, index) => (HIDDEN_FAILURE.test(line) ? lines.slice(index, index + 2) : []));
  return joinLinesWithinLimit(new Set(errorLines.map((line) => line.trim()).filter((line) => line !== '')));
}

function joinLinesWithinLimit(lines: Iterable<string>): string {
  let excerpt = '';
  for (const line of lines) {
    if (excerpt.length >= MAX_EXCERPT_CHARS) break;
    excerpt += `${redactAndTruncateMiddle(line, MAX_LINE_CHARS)}\n`;
  }
  return truncateEnd(excerpt.trimEnd(), MAX_EXCERPT_CHARS);
}

function prepareOutputForSearch(output: string): string {
  const text = truncateAtWordBoundary(output, SEARCHED_CHARS);
  return text.includes('\u001b') ? text.replace(ANSI_ESCAPE, '') : text;
}

function stripHeredocBodies(command: string): string {
  let result = '';
  let copiedEnd = 0;
  for (const match of command.matchAll(HEREDOC_START)) {
    if (match.index < copiedEnd) continue;
    const bodyStart = match.index + match[0].length;
    const bodyLength = command.slice(bodyStart - 1).search(new RegExp(`\\n\\t*${match[1]}(?!\\w)`));
    if (bodyLength < 0) break;
    result +=
      command.slice(copiedEnd, bodyStart) +
      (bodyLength > MAX_HEREDOC_CHARS ? '…\n' : command.slice(bodyStart, bodyStart + bodyLength));
    copiedEnd = bodyStart + bodyLength;
  }
  return result + command.slice(copiedEnd);
}
