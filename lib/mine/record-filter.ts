import { isAbsolute, resolve } from 'node:path';
import { AGENTS } from '../agents/registry.ts';
import { Exclusion } from '../projects/exclusion.ts';
import type { KnownDirectories } from '../projects/identity.ts';
import type { TranscriptFormat } from '../agents/agent.ts';
import { asText, parseValue } from '../agents/transcripts/fields.ts';
import { decodeLine, type RawLine } from '../agents/transcripts/lines.ts';

const CWD_MEMBER = /"cwd":\s*"((?:[^"\\]|\\.){1,8192})/;
// Every agent's pattern applies to every line, because one agent's transcript can quote another's.
const CWD = new RegExp(
  [CWD_MEMBER, ...AGENTS.flatMap(({ transcripts }) => transcripts.embeddedCwdPattern ?? [])]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

/** The arguments of `Exclusion`, as data that a worker thread can receive. */
export interface ExclusionSettings {
  entries: readonly string[];
  known: KnownDirectories;
  userHome: string;
}

const exclusions = new WeakMap<ExclusionSettings, Exclusion>();

/** Finds the lines of one transcript that were written in an excluded directory, so that no reader sees them. */
export class RecordFilter {
  readonly #exclusion: Exclusion;
  readonly #cwdChangePattern: RegExp | undefined;
  #cwd = '/';
  #isCwdExcluded = false;

  constructor(settings: ExclusionSettings, { cwdChangePattern }: TranscriptFormat) {
    const { entries, known, userHome } = settings;
    this.#exclusion = exclusions.getOrInsertComputed(settings, () => new Exclusion(entries, known, userHome));
    this.#cwdChangePattern = cwdChangePattern;
  }

  /** Must get every line in order: a line without a `cwd` inherits the last one. */
  isExcluded(line: RawLine): boolean {
    const directories = Array.from(line.matchAll(CWD), ([, ...captures]) => {
      const text = decodeLine(captures.find(Boolean) ?? '');
      return asText(parseValue(`"${text}"`)) || text;
    });
    if (directories.length === 0) return this.#isCwdExcluded;
    const changesCwd = this.#cwdChangePattern?.test(line) ?? true;
    if (changesCwd) this.#cwd = directories.find((directory) => isAbsolute(directory)) ?? this.#cwd;
    const isExcluded = directories.some((directory) => this.#exclusion.hasDirectory(resolve(this.#cwd, directory)));
    if (changesCwd) this.#isCwdExcluded = isExcluded;
    return isExcluded || this.#isCwdExcluded;
  }
}
