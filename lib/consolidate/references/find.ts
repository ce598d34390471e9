import { deduplicateBy } from '../../base/collections.ts';
import { parseScript } from '../../triggers/shell/commands.ts';

/** A project resource that a learning mentions. */
export interface Reference {
  kind: 'path' | 'script' | 'target' | 'program';
  name: string;
}

const MAX_REFERENCES = 20;
const SEPARATOR = /[\s`"'“”‘’(),;，。、（）]+/;
// A slash is not sufficient: `origin/main`, `and/or` and `application/json` are not paths.
const FILE_PATH = /^(?:[\p{L}\p{N}_.-]+\/)+[\p{L}\p{N}_.-]+\.[a-z][a-z0-9]{0,7}$/u;
const DIRECTORY_OR_RELATIVE_PATH = /^(?:(?:[\p{L}\p{N}_.-]+\/){2,}|\.\/[\p{L}\p{N}_./-]+)$/u;
const HOST_OR_PRODUCT = /^[\w-]+(?:\.[\w-]+)+\/|(?:^|\/)(?:Node|Next|Vue|Nuxt|Express|React)\.js$/;
const PLACEHOLDER_PATH =
  /(?:^|[/_.-])(?:foo|bar|baz|example|path\/to|your|my|name|x{1,4}|n{2,4}|y{4})(?=$|[/_.-])|\.\./i;
const CODE_SPAN = /`([^`\n]{3,200})`/g;
const PACKAGE_SCRIPT = /\b(?:npm|pnpm|yarn|bun) run (\w(?:[\w:.-]*\w)?)/g;

export function findReferences(text: string): Reference[] {
  const commands = [...text.matchAll(CODE_SPAN)]
    .flatMap(([, span = '']) => parseScript(span).commands.map(({ argv }) => argv))
    .filter(([program = '', ...args]) => args.length > 0 && /^[a-z][\w-]+$/.test(program));
  const targets = commands.flatMap(([program, target = '']) =>
    program === 'make' && /^\w[\w-]*$/.test(target) ? target : [],
  );
  const createReferences = (kind: Reference['kind'], names: string[]): Reference[] =>
    names.map((name) => ({ kind, name }));
  const references = [
    ...createReferences('path', findProjectPaths(text)),
    ...createReferences(
      'script',
      [...text.matchAll(PACKAGE_SCRIPT)].map(([, script = '']) => script),
    ),
    ...createReferences('target', targets),
    ...createReferences(
      'program',
      commands.map(([program = '']) => program),
    ),
  ];
  return deduplicateBy(references, ({ kind, name }) => `${kind} ${name}`).slice(0, MAX_REFERENCES);
}

/** Finds project-relative paths in `text`. Skips absolute paths, URLs, globs and placeholders. */
export function findProjectPaths(text: string): string[] {
  if (!text.includes('/')) return [];
  return text
    .split(SEPARATOR)
    .filter((token) => token.length <= 300)
    .map((token) => token.replace(/(?::\d+){0,2}[.:!?]?$/, ''))
    .filter((token) => FILE_PATH.test(token) || DIRECTORY_OR_RELATIVE_PATH.test(token))
    .filter((path) => !HOST_OR_PRODUCT.test(path) && !PLACEHOLDER_PATH.test(path))
    .map((path) => path.replace(/^\.\/|\/$/g, ''));
}
