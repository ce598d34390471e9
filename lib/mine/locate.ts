import { dirname, isAbsolute, resolve } from 'node:path';
import type { ToolCallEvent } from '../domain/event.ts';
import type { Occurrence } from '../domain/evidence.ts';
import type { KnownDirectories } from '../projects/identity.ts';
import { locateDirectory, type ProjectDirectory } from '../projects/location.ts';
import { redactSecrets } from '../text/redact.ts';
import type { MiningResult } from './mining-result.ts';
import { copyString } from '../text/truncate.ts';

const LEADING_CD = /^[\s(]*cd[ \t]+(?:"([^"]+)"|'([^']+)'|([^\s;&|]+))/;
const SHELL_EXPANSION = /^[~-]|[$`*\\]/;
const MAX_NAME_CHARS = 512;

/** The absolute directory in which `call` acts when it is made in `cwd`. Null if only the shell could tell. */
export function resolveCallDirectory(call: ToolCallEvent, cwd: string | undefined): string | null {
  if (cwd === undefined) return null;
  const workingDirectory = call.cwd ? resolve('/', cwd, call.cwd) : cwd;
  if (call.tool !== 'Bash') return isAbsolute(call.input) ? copyString(dirname(call.input)) : workingDirectory;
  const target = LEADING_CD.exec(call.input)?.slice(1).find(Boolean);
  if (target === undefined) return workingDirectory;
  return SHELL_EXPANSION.test(target) ? null : resolve('/', workingDirectory, copyString(target));
}

/** Converts the directories and branches that a transcript names to their stored form. */
export class OccurrenceLocator {
  readonly #known: KnownDirectories;
  readonly #directoriesByProject = new Map<string, Map<string, ProjectDirectory | null>>();
  readonly #storableNames = new Map<string, boolean>();

  constructor(known: KnownDirectories) {
    this.#known = known;
  }

  /** Modifies the occurrences of `result` in place. */
  locateOccurrences(result: MiningResult, project: string): void {
    for (const row of result.activity) this.#locateOccurrence(row, project);
    for (const { sightings } of result.evidence)
      for (const occurrence of sightings) this.#locateOccurrence(occurrence, project);
  }

  #locateOccurrence(occurrence: Occurrence, project: string): void {
    const { directory: path, branch } = occurrence;
    // Git names a detached head `HEAD`.
    if (branch !== undefined && (branch === 'HEAD' || !this.#isStorable(branch))) delete occurrence.branch;
    if (path === undefined) return;
    const location = this.#directoriesByProject
      .getOrInsertComputed(project, () => new Map())
      .getOrInsertComputed(path, () =>
        path.length > 2 * MAX_NAME_CHARS ? null : locateDirectory(path, project, this.#known),
      );
    if (location && this.#isStorable(location.directory)) Object.assign(occurrence, location);
    else delete occurrence.directory;
  }

  #isStorable(name: string): boolean {
    return this.#storableNames.getOrInsertComputed(
      name,
      () => name.length <= MAX_NAME_CHARS && redactSecrets(name) === name,
    );
  }
}
