import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { HomePaths } from '../base/paths.ts';
import { readText } from '../base/read.ts';
import { appendLine, tryWrite, toFileName, getSessionsDirectory } from './files.ts';

/** The keys of the learnings delivered to one agent context. Keys contain no spaces. */
export interface DeliveredSet {
  readKeys(): Set<string>;
  /** Records the keys, and returns those that no other hook recorded first. Null when nothing can be written. */
  claim(keys: readonly string[]): Set<string> | null;
  reset(): void;
}

/**
 * Each `subagent` has its own context, and so its own set. Each line of the file is a claim id followed by its keys.
 */
export function openDeliveredSet(home: HomePaths, session: string, subagent: string | null): DeliveredSet {
  const path = join(getSessionsDirectory(home), `${toFileName(subagent ? `${session} ${subagent}` : session)}.txt`);
  return {
    readKeys: () => parseKeys(readTextOrEmpty(path)),
    claim(keys) {
      const claimId = `${process.pid}-${process.hrtime.bigint()}`;
      if (!tryWrite(() => appendLine(path, `\n${claimId} ${keys.join(' ')}`))) return null;
      const earlierKeys = parseKeys(readTextOrEmpty(path).split(claimId)[0] ?? '');
      return new Set(keys.filter((key) => !earlierKeys.has(key)));
    },
    reset: () => void tryWrite(() => rmSync(path, { force: true })),
  };
}

function readTextOrEmpty(path: string): string {
  try {
    return readText(path) ?? '';
  } catch {
    return '';
  }
}

function parseKeys(text: string): Set<string> {
  return new Set(text.split('\n').flatMap((line) => line.split(' ').slice(1)));
}
