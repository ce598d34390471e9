/** Returns the source of a regex that matches any of `patterns`. */
export function buildAlternation(patterns: readonly RegExp[]): string {
  return `(?:${patterns.map((pattern) => pattern.source).join('|')})`;
}
