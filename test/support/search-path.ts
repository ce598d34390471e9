import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { AGENTS } from '../../lib/agents/registry.ts';

const CLIENT_PROGRAMS = AGENTS.map(({ id, installer }) => installer.mcp?.program ?? id);

/**
 * Returns a PATH with the programs in `directories` except the agents' clients, which setup would run. A directory that
 * has one is replaced by links to its other programs, in a new directory from `createDirectory`.
 */
export function createSearchPath(createDirectory, directories = [dirname(process.execPath), '/usr/bin', '/bin']) {
  return directories
    .map((directory) => {
      if (!CLIENT_PROGRAMS.some((program) => existsSync(join(directory, program)))) return directory;
      const linkDirectory = createDirectory();
      for (const name of readdirSync(directory)) {
        if (!CLIENT_PROGRAMS.includes(name)) symlinkSync(join(directory, name), join(linkDirectory, name));
      }
      return linkDirectory;
    })
    .join(':');
}
