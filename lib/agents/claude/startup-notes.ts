import { join } from 'node:path';
import { getErrnoCode } from '../../base/errors.ts';
import type { AgentEnvironment } from '../agent.ts';
import { type LoadedInstructions, readInstructionFile, truncateToBytes } from '../instruction-file.ts';
import { readNotes } from '../notes.ts';
import { getAutoMemoryDirectory, getConfigDirectory } from './directories.ts';

const MAX_MEMORY_LINES = 200;
const MAX_MEMORY_BYTES = 25_000;

/** Returns the rules that have no `paths` condition, and the start of the auto-memory index. */
export function readStartupNotes(environment: AgentEnvironment, cwd: string): LoadedInstructions[] {
  const memoryPath = join(getAutoMemoryDirectory(environment, cwd), 'MEMORY.md');
  const memoryText = readInstructionFile(memoryPath).split('\n', MAX_MEMORY_LINES).join('\n');
  return [
    ...[getConfigDirectory(environment), join(cwd, '.claude')].flatMap((parent) => readRules(join(parent, 'rules'))),
    { path: memoryPath, text: truncateToBytes(memoryText, MAX_MEMORY_BYTES) },
  ];
}

function readRules(directory: string): LoadedInstructions[] {
  try {
    return readNotes(directory)
      .filter(({ path, fields, problem }) => path.endsWith('.md') && !fields.paths && !problem)
      .map(({ path, body }) => ({ path, text: body }));
  } catch (error) {
    // Claude Code cannot load an unreadable directory either.
    if (getErrnoCode(error)) return [];
    throw error;
  }
}
