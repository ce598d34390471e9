import { RE2JS } from 're2js';

const DELIMITERS = '\\s"\'`<>(),;=:|&';
const GLOB_TOKEN = /\*\*\/|\*+|\?|\[[!^]?[^\][\\]+\]|\{[^{}]*,[^{}]*\}|[^]/gu;

/**
 * Returns an RE2 pattern that finds, in any text, a path whose last segments match `glob`. As in `fnmatch`, `*` also
 * matches `/`. A `glob` that ends in `/` matches everything below that directory.
 */
export function convertGlobToRegex(glob: string): string {
  const body = translateGlob(glob.replace(/^\.?\//, '').replace(/\/$/, '/*'));
  return `(?:^|[/${DELIMITERS}])${body}[.!?]*(?:$|[${DELIMITERS}])`;
}

function translateGlob(glob: string): string {
  return glob.replace(GLOB_TOKEN, (token) => {
    if (token === '**/') return `(?:[^${DELIMITERS}]*/)?`;
    if (token.startsWith('*')) return `[^${DELIMITERS}]*`;
    if (token === '?') return `[^/${DELIMITERS}]`;
    // Web frameworks name directories `[id]`, so the brackets may also be literal.
    if (/^\[./.test(token)) return `(?:${translateCharacterClass(token)}|${RE2JS.quote(token)})`;
    if (/^\{./.test(token)) return `(?:${token.slice(1, -1).split(',').map(translateGlob).join('|')})`;
    return RE2JS.quote(token);
  });
}

function translateCharacterClass(token: string): string {
  const members = token.slice(1, -1).replace(/^!/, '^');
  return `[${members.replace(/(.)-(.)/g, (range, low: string, high: string) => (low <= high ? range : `${low}\\-${high}`))}]`;
}
