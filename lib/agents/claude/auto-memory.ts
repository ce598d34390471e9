import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { listFileNames } from '../../base/read.ts';
import type { AutoMemory } from '../agent.ts';
import { getProjectsDirectory } from './directories.ts';

const INDEX_LINE = /^\s*(?:#.*|[-*+] *\[[^\]]*\]\([^)]*\.md\).*)?$/i;

export const autoMemory: AutoMemory = {
  listDirectories(environment) {
    const projectsDirectory = getProjectsDirectory(environment);
    return listFileNames(projectsDirectory)
      .map((name) => join(projectsDirectory, name, 'memory'))
      .filter(existsSync);
  },
  isIndex: ({ path, body }) =>
    basename(path).toLowerCase() === 'memory.md' && body.split('\n').every((line) => INDEX_LINE.test(line)),
};
