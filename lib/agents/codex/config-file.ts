import { join } from 'node:path';
import { readInstructionFile } from '../instruction-file.ts';

/**
 * Returns the unquoted single-word values of a table in the `config.toml` of `directory`. `header` is spelled as Codex
 * writes it, and is null for the top level. Hooks call this, so it loads no TOML parser.
 */
export function readConfigTable(directory: string, header: string | null): Record<string, string | undefined> {
  const tables = `\n${readInstructionFile(join(directory, 'config.toml'))}`.split(/\n\s*(?=\[)/);
  const table = header === null ? tables[0] : tables.find((text) => text.startsWith(`[${header}]`));
  const assignments = (table ?? '').matchAll(/^\s*(\w+)\s*=\s*["']?([\w:]+)/gm);
  return Object.fromEntries(assignments.map(([, key, value]) => [key, value]));
}
