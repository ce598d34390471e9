import { dirname, join, resolve } from 'node:path';
import { findRepository, resolveRealPath } from '../../projects/repository.ts';
import type { AgentEnvironment } from '../agent.ts';
import { type LoadedInstructions, readInstructionFile } from '../instruction-file.ts';

const MAX_IMPORT_DEPTH = 4;
const CODE = /```[^]*?```|`[^`\n]*`/g;
const MARKDOWN_IMPORT = /(?<=^|\s)@(\S+\.md)\b/g;

/**
 * Returns the Markdown files that `file` imports with `@path`, recursively. Files outside its checkout, or outside its
 * directory if it has none, are omitted: Claude Code asks before it loads those, and the answer is not known here.
 */
export function readImports({ userHome }: AgentEnvironment, file: LoadedInstructions): LoadedInstructions[] {
  const root = resolveRealPath(findRepository(dirname(file.path))?.checkout ?? dirname(file.path));
  const filesByPath = new Map([[file.path, { ...file, depth: 0 }]]);
  for (const { path, text, depth } of filesByPath.values()) {
    if (depth === MAX_IMPORT_DEPTH) break;
    for (const [, target = ''] of text.replace(CODE, '').matchAll(MARKDOWN_IMPORT)) {
      const targetPath = target.startsWith('~/') ? join(userHome, target.slice(2)) : resolve(dirname(path), target);
      if (root === null || filesByPath.has(targetPath) || !resolveRealPath(targetPath)?.startsWith(`${root}/`))
        continue;
      filesByPath.set(targetPath, { path: targetPath, text: readInstructionFile(targetPath), depth: depth + 1 });
    }
  }
  return [...filesByPath.values()].slice(1).map(({ path, text }) => ({ path, text }));
}
