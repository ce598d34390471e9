import { chmodSync } from 'node:fs';
import { parse } from 'dotenv';
import type { Environment } from '../base/environment.ts';
import type { HomePaths } from '../base/paths.ts';
import { readStrictText, ignoreEnoent } from '../base/read.ts';
import { PRIVATE_FILE_MODE, writeFileAtomic } from '../base/write.ts';

/** The environment variable `name`, else its value in `.env`. Not for a key or base URL: see `resolveCredentials`. */
export function readVariable({ home, env }: Pick<Environment, 'home' | 'env'>, name: string): string | null {
  return trimValue(env[name]) ?? readStoredVariable(home, name);
}

export function readStoredVariable(home: HomePaths, name: string): string | null {
  return trimValue(findValue(readStrictText(home.env) ?? '', name));
}

/** Writes `values` to `.env` atomically with mode 0600, and preserves the file's other lines. */
export function saveVariables(home: HomePaths, values: Record<string, string>): void {
  const retainedLines = (readStrictText(home.env) ?? '')
    .split(/\r\n?|\n/)
    .filter((line) => Object.keys(values).every((name) => findValue(line, name) === undefined));
  const newLines = Object.entries(values).map(([name, value]) => `${name}=${value}\n`);
  ignoreEnoent(() => chmodSync(home.env, PRIVATE_FILE_MODE));
  writeFileAtomic(home.env, `${retainedLines.join('\n').trimEnd()}\n${newLines.join('')}`.trimStart());
}

/** Strips whitespace, typographic quotes and the format characters that pasting adds. Null if nothing remains. */
export function trimValue(value = ''): string | null {
  return value.replace(/^[\s\p{Cf}"'“”‘’]+|[\s\p{Cf}"'“”‘’;]+$/gu, '') || null;
}

function findValue(text: string, name: string): string | undefined {
  return Object.entries(parse(text)).findLast(([key]) => key.toUpperCase() === name)?.[1];
}
