// The state files of hooks. Hooks start many times a minute, so they read them without zod and take no lock.
import { appendFileSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { HomePaths } from '../base/paths.ts';
import { createDirectory, PRIVATE_FILE_MODE } from '../base/write.ts';

const MAX_NAME_CHARS = 200;
/** The set in the sessions directory that all sessions share, which records what the user has been shown. */
export const ANNOUNCEMENT_SET_NAME = '_announcements';

export function getIndexDirectory(home: HomePaths): string {
  return join(home.cache, 'recall');
}

export function getSessionsDirectory(home: HomePaths): string {
  return join(home.state, 'recall-sessions');
}

/** Returns null if `path` is missing or corrupt. */
export function readStateJson<T>(path: string): T | null {
  try {
    return JSON.parse(readFileSync(path, 'utf8')) as T;
  } catch {
    return null;
  }
}

/** Appends `line` in one write, so that lines from concurrent hooks never interleave. */
export function appendLine(path: string, line: string): void {
  createDirectory(dirname(path));
  appendFileSync(path, `${line}\n`, { mode: PRIVATE_FILE_MODE });
}

export function toFileName(text: string): string {
  return encodeURIComponent(text.toWellFormed()).slice(-MAX_NAME_CHARS);
}

/** For cache and log writes, so that a full disk does not prevent delivery. Returns false if `write` throws. */
export function tryWrite(write: () => void): boolean {
  try {
    write();
    return true;
  } catch {
    return false;
  }
}
