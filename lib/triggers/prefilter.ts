// Hooks load this file on every call, so it imports nothing.

/** Alternative lists of normalized words. A text can match only if it contains every word of one list. */
export type RequiredLiterals = string[][];

// oxlint-disable-next-line no-control-regex
export const COLOR_CODE = /\u001b\[[0-9;]*m/g;

/** Removes differences of case, color codes and shell quoting from a prompt, or from a call's input and error. */
export function normalizeForPrefilter(text: string): string {
  return text
    .replace(COLOR_CODE, '')
    .replace(/\\\r?\n|["'\\]/g, '')
    .normalize('NFD')
    .toLowerCase()
    .toUpperCase();
}

/** False if the matcher that `literals` came from cannot match `normalizedText`. */
export function mayMatch(literals: RequiredLiterals, normalizedText: string): boolean {
  return literals.some((alternative) => alternative.every((word) => normalizedText.includes(word)));
}
