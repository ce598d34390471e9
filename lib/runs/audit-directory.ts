import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { HomePaths } from '../base/paths.ts';

/** Contains the compiled checks and last reports of `dream audit`. */
export function getAuditDirectory(home: HomePaths): string {
  return join(home.cache, 'audit');
}

export function deleteAudits(home: HomePaths): void {
  rmSync(getAuditDirectory(home), { recursive: true, force: true });
}
