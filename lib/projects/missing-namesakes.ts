import { basename } from 'node:path';
import type { KnownDirectories } from './identity.ts';

/**
 * Maps each project whose directories never existed on this machine, and name no remote, to the first such project with
 * the same directory name. They are usually clones of one repository, but nothing proves it, so this suits only reports
 * that store and deliver nothing.
 */
export function mapMissingNamesakes(known: KnownDirectories): Map<string, string> {
  const unverifiedEntries = Map.groupBy(Object.entries(known), ([, { project }]) => project)
    .values()
    .filter((entries) => entries.every(([, { inode, remote, checkout }]) => inode === null && !remote && !checkout))
    .flatMap((entries) => entries);
  const firstProjectByName = new Map<string, string>();
  return new Map(
    unverifiedEntries.map(([directory, { project }]) => [
      project,
      firstProjectByName.getOrInsert(basename(directory), project),
    ]),
  );
}
