import { posix } from 'node:path';

const EXTENSION_FAMILIES = [/\.ya?ml$/, /\.[cm]?[jt]sx?$/, /\.(?:mdx?|markdown|rst)$/, /\.json[c5]?$/, /\.exs?$/];

export function normalizeSeparators(path: string): string {
  return path.replaceAll('\\', '/');
}

/** Whether two paths in one directory differ only in case, word separators or an equivalent extension. */
export function isSpellingVariant(left: string, right: string): boolean {
  return normalizeSpelling(left) === normalizeSpelling(right);
}

function normalizeSpelling(path: string): string {
  const { dir, base } = posix.parse(normalizeSeparators(path).toLowerCase());
  const extensionRegex = EXTENSION_FAMILIES.find((regex) => regex.test(base));
  const stem = extensionRegex ? base.replace(extensionRegex, '') : base;
  return JSON.stringify([dir, stem.replace(/^\.|[-_]/g, ''), extensionRegex?.source]);
}
