import { isEmptySignature, isTransientError } from '../../evidence/error-text.ts';
import { isRedCheckOutput } from '../../evidence/red-checks.ts';
import { truncateEnd, collapseWhitespace } from '../../text/truncate.ts';
import { looksLikeInstruction } from '../../text/neutralize.ts';
import { escapeRegex } from '../../triggers/matcher.ts';

const MAX_SIGNATURE_CHARS = 80;
const MIN_LETTERS = 10;
const ERROR_KEYWORD = /error|fatal|cannot|can't|could not|unable|invalid|must|required|denied|not |no |missing|refus/i;
const IGNORED_LINE = /^(?:Exit code|Traceback|at |File "|hint:|warning:|>|\$ )/i;
/** Paths, addresses, numbers and quoted names differ between occurrences. */
const VARIABLE_PART = /(?<!\w)(?:"[^"]*"|'[^']*'|`[^`]*`)|\S*[\d/\\@]\S*/g;

/** The main line of `error`, without its variable parts. Null for a red check or a transient error. */
export function extractErrorLine(error: string): { signature: string; pattern: string } | null {
  if (isTransientError(error) || isRedCheckOutput(error) || looksLikeInstruction(error)) return null;
  const lines = error.split('\n').map(collapseWhitespace);
  const significantLines = lines.filter((line) => line !== '' && !IGNORED_LINE.test(line));
  const line =
    significantLines.find((text) => ERROR_KEYWORD.test(text)) ??
    (significantLines.length <= 2 ? significantLines[0] : undefined);
  const signature = truncateEnd(
    (line ?? '').replace(VARIABLE_PART, '…').replace(/…(?: ?…)+/g, '…'),
    MAX_SIGNATURE_CHARS,
  );
  if ((signature.match(/\p{L}/gu) ?? []).length < MIN_LETTERS || isEmptySignature(signature)) return null;
  const parts = signature.split('…').filter((part) => part.trim() !== '');
  return { signature, pattern: parts.map((part) => escapeRegex(part.trim())).join('.*') };
}
