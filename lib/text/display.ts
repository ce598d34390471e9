import { collapseWhitespace } from './truncate.ts';

// Control characters drive terminals, and direction marks and tag characters hide or reorder text.
const createInvisiblePattern = (): RegExp => /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069\u{e0000}-\u{e007f}]/gu;
const MAY_NEED_ESCAPING = /[^\n -~…]/;

/** Replaces each character that a terminal would interpret with a `\u{…}` escape. */
export function escapeControlCharacters(text: string): string {
  if (!MAY_NEED_ESCAPING.test(text)) return text;
  return text.replace(createInvisiblePattern(), (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

/** Formats untrusted `text` as one line, so that it cannot forge other lines of a listing. */
export function formatSingleLine(text: string): string {
  return escapeControlCharacters(collapseWhitespace(text));
}

export function formatCount(count: number, singular: string, plural = `${singular}s`): string {
  return `${formatInteger(count)} ${count === 1 ? singular : plural}`;
}

/** Adds thousands separators. `toLocaleString` loads locale data, which takes longer than many commands. */
export function formatInteger(count: number): string {
  return String(count).replace(/(?<!\.\d*)\B(?=(?:\d{3})+(?!\d))/g, ',');
}

export function formatUsd(amount: number): string {
  return `$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;
}
