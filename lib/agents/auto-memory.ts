import { dirname } from 'node:path';
import type { Environment } from '../base/environment.ts';
import { readCursors } from '../evidence/cursors.ts';
import type { MarkdownNote } from './notes.ts';
import { AGENTS } from './registry.ts';

export interface MemoryDirectory {
  path: string;
  /** The project of the sibling transcripts. The directory's name is a lossy encoding of the project's path. */
  project: string | null;
}

/** Lists the directories in which agents store their own notes. */
export function listMemoryDirectories(environment: Environment): MemoryDirectory[] {
  const paths = AGENTS.flatMap(({ autoMemory }) => autoMemory?.listDirectories(environment) ?? []);
  if (paths.length === 0) return [];
  const projectsByDirectory = new Map(
    [...readCursors(environment.home).cursors].flatMap(([path, { project }]) =>
      project ? [[dirname(path), project] as const] : [],
    ),
  );
  return paths.map((path) => ({ path, project: projectsByDirectory.get(dirname(path)) ?? null }));
}

export function isMemoryIndex(note: MarkdownNote): boolean {
  return AGENTS.some(({ autoMemory }) => autoMemory?.isIndex(note));
}
