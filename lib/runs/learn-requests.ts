// Hooks import this module, so it must not load zod.
import { join } from 'node:path';
import type { HomePaths } from '../base/paths.ts';
import { listFileNames } from '../base/read.ts';
import { writeFileAtomic } from '../base/write.ts';

const REQUEST_SUFFIX = '.request';

/** A hook's request that `dream learn` reads a session. It stays on disk until a run has handled it. */
export interface LearnRequest {
  session: string;
  /** Null if the agent does not report it. */
  transcriptPath: string | null;
  isSessionEnd: boolean;
}

export function saveLearnRequest(home: HomePaths, request: LearnRequest): void {
  const name = `${Date.now()}-${process.pid}${REQUEST_SUFFIX}`;
  writeFileAtomic(join(getRequestDirectory(home), name), JSON.stringify(request));
}

export function listLearnRequestPaths(home: HomePaths): string[] {
  const directory = getRequestDirectory(home);
  return listFileNames(directory, REQUEST_SUFFIX).map((name) => join(directory, name));
}

function getRequestDirectory(home: HomePaths): string {
  return join(home.state, 'learn-requests');
}
