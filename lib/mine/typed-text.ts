import { buildAlternation } from '../text/alternation.ts';

// Detects pasted text that the client does not mark. Only user-authored text may become a rule after one session, so
// an ambiguous message counts as pasted. It is analyzed in both cases.

const MAX_TYPED_CHARS = 2500;
const MAX_TYPED_LINES = 30;
const MAX_INTRODUCTION_CHARS = 500;
const MIN_INTRODUCTION_WORDS = 4;
const MAX_INLINE_CODE_CHARS = 200;
const FENCE_OR_BLOCKQUOTE = /^[ \t]*```[^\n]*\n[\s\S]*?(?:^[ \t]*```|$(?![\s\S]))|(?:^> [^\n]*\n?)+/gm;
const TERMINAL_LINE = new RegExp(
  buildAlternation([
    /^\s*(?:at \S.*:\d+|File ".*", line \d|Traceback |\w*(?:Error|Exception)\b ?[:[]|npm (?:ERR|error|warn))/,
    /^\s*(?:error|warning|fatal|panic|ERROR|WARN|INFO|DEBUG|FAIL|PASS)\b ?[:[ ]/,
    /^\s*(?:[$❯➜⏺⎿●✓✗✔✘│┌└├─╭╰] ?|\[[\w:. -]{1,40}\] |\d{4}-\d\d-\d\d[T ]\d|@@ |diff --git|<\/?[a-z]+[ >])/,
    /^\s*(?:[\w./-]+\.\w+:\d+|"[\w-]+": )|[{};\\]\s*$|\blevel=\w/,
  ]),
);
const MARKDOWN_LINE = /^\s*(?:#{1,4} |\|.*\||\*\*[^*]+\*\*)/;
const MACHINE_LINE = new RegExp(buildAlternation([TERMINAL_LINE, MARKDOWN_LINE]));
const PLAIN_SENTENCE = /^[\p{L}\p{N} ,.;!'’"`、。！-]+$/u;
const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Thai}]/u;
const PROSE_START = /^\p{L}/u;
// A command with options, or a program's `name: message`.
const NOT_PROSE = /^\S+:(?: |$)|^(?:\S+ ){1,3}--?[a-z]|\t| {3}/;
const REQUEST_PHRASE = /\b(?:please|can you|could you|from now on|(?:fix|review|check|investigate) (?:this|these))\b/i;
// Prose that was copied from a terminal keeps its margin and its line breaks.
const WRAPPED_LINE = /^ {2,}[^-*\d\s].{50}/;
const ACKNOWLEDGEMENT =
  /^(?:(?:y|k|ok|okay|yes|yep|yeah|sure|please|thanks|thank you|thx|great|good|nice|cool|perfect|done|lgtm|continue|proceed|go|go on|go ahead|do it|exit|quit|ja|oui|si|sí|sim|да|はい|了解|続けて|好|好的|继续|네|응|계속)(?: |$)){0,3}$/;

export interface TypedAndPastedText {
  typed: string;
  pasted: string;
  /** False if the end of the paste is unknown, so that `pasted` can contain more typed text. */
  isPasteDelimited: boolean;
}

export function splitTypedAndPastedText(typed: string, quoted: string): TypedAndPastedText {
  const pastes = quoted === '' ? [] : [quoted];
  const rest = typed.replaceAll('\r\n', '\n').replace(FENCE_OR_BLOCKQUOTE, (block) => {
    // A command or two in a fence is part of the sentence around it.
    if (!block.startsWith('>') && block.length <= MAX_INLINE_CODE_CHARS) return block;
    pastes.push(block.trim());
    return '';
  });
  if (!hasPaste(rest)) return { typed: rest.trim(), pasted: pastes.join('\n'), isPasteDelimited: true };
  const message = typed.trim();
  const introduction = findIntroduction(typed);
  const pasted = [message.slice(introduction.length), quoted].join('\n').trim();
  return { typed: introduction, pasted, isPasteDelimited: false };
}

/** The first line of `message` if it is prose that introduces a paste, otherwise ''. */
function findIntroduction(message: string): string {
  const [firstLine = '', ...laterLines] = message.replace(/^[\r\n]+/, '').split(/\r?\n/);
  const line = firstLine.trimEnd();
  const nextLine = laterLines.find((candidate) => candidate.trim() !== '');
  if (nextLine === undefined || line.length > MAX_INTRODUCTION_CHARS) return '';
  if (!PROSE_START.test(line) || MACHINE_LINE.test(line) || NOT_PROSE.test(line)) return '';
  const isSeparated = laterLines[0]?.trim() === '';
  const endsWithPointer = /[:?：？]$/.test(line);
  // Otherwise a short line can be a command, and text after a colon can be the start of the paste.
  const isShort = line.split(' ').length < MIN_INTRODUCTION_WORDS && !UNSPACED_SCRIPT.test(line);
  if (!endsWithPointer && (isShort || /: \p{Lu}/u.test(line))) return '';
  const isTerminalOutput = TERMINAL_LINE.test(nextLine) || WRAPPED_LINE.test(nextLine);
  // A pasted document or agent reply starts with prose too, but not with a request or a lowercase letter.
  const isIntroduction = isTerminalOutput
    ? isSeparated || endsWithPointer || PLAIN_SENTENCE.test(line)
    : (isSeparated || endsWithPointer) && (/^\p{Ll}|[?？]$/u.test(line) || REQUEST_PHRASE.test(line));
  return isIntroduction ? line : '';
}

/** A bare "ok" or "go ahead". A bare "no" is not one: with its context it can teach something. */
export function isAcknowledgement(text: string): boolean {
  return (
    text.length <= 40 &&
    ACKNOWLEDGEMENT.test(
      text
        .toLowerCase()
        .replace(/[\s.,!。！、👍]+/gu, ' ')
        .trim(),
    )
  );
}

function hasPaste(text: string): boolean {
  if (text.length > MAX_TYPED_CHARS) return true;
  const lines = text.split('\n').filter((line) => line.trim() !== '');
  const countMatchingLines = (pattern: RegExp): number => lines.filter((line) => pattern.test(line)).length;
  return (
    lines.length > MAX_TYPED_LINES || countMatchingLines(MACHINE_LINE) >= 2 || countMatchingLines(WRAPPED_LINE) >= 3
  );
}
