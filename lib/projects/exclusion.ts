import { existsSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { unescape } from 'node:querystring';
import {
  identifyProject,
  type KnownDirectory,
  type KnownDirectories,
  normalizeMissingPath,
  parseRemoteName,
  slugifyName,
} from './identity.ts';
import { listAncestors, resolveRealPath } from './repository.ts';

const HOME_PREFIX = /^(?:~|\$HOME|\$\{HOME\})(?=\/|$)/;
const REMOTE_PREFIX = /^(?:[\w+]+:\/\/[^/]+\/|[^/:]{2,}:|[\w-]+(?:\.[\w-]+)+\/(?=.+\/.))/;
const WEB_PAGE_SUFFIX = /(?<=.\/[^/]+)\/(?:-|tree|blob|pulls?|issues)(?:\/.*)?$|[?#].*/;

/** One entry of `exclude_projects`. */
interface ExclusionPattern {
  text: string;
  /** For an absolute path: the path as typed and without symlinks. */
  paths: string[];
  /** Project and remote names that it matches exactly. */
  names: string[];
  /** For a name, relative path or remote: its components as slugs. */
  segments: string[];
  resultsByCheckout: Map<KnownDirectory, boolean>;
}

/** Matches projects and directories against `exclude_projects`. It fails closed: an uncertain match excludes. */
export class Exclusion {
  readonly #patterns: ExclusionPattern[];
  readonly #known: KnownDirectories;
  readonly #userHomes: string[];
  readonly #matchedEntries = new Set<string>();
  readonly #resultsByProject = new Map<string, boolean>();
  readonly #resultsByDirectory = new Map<string, boolean>();

  constructor(entries: readonly string[], known: KnownDirectories, userHome: string) {
    this.#patterns = entries.map((entry) => ({ ...parsePattern(entry, userHome), resultsByCheckout: new Map() }));
    this.#known = known;
    this.#userHomes = [userHome, resolveRealPath(userHome) ?? userHome];
  }

  hasProject(project: string): boolean {
    return this.#resultsByProject.getOrInsertComputed(project, () =>
      this.#testPatterns((pattern) => this.#matchProject(pattern, project)),
    );
  }

  /** Whether a record with this `cwd` is excluded. True if an access error prevents identifying its project. */
  hasDirectory(cwd: string, recordedRemote: string | null = null): boolean {
    if (this.#patterns.length === 0) return false;
    return this.#resultsByDirectory.getOrInsertComputed(`${recordedRemote} ${cwd}`, () => {
      const realPath = resolveRealPath(cwd);
      const paths = [normalizeMissingPath(cwd), ...(realPath === null ? [] : [realPath])];
      const identity = identifyProject(cwd, this.#known, recordedRemote);
      const enclosingProjects = paths
        .flatMap((path) => listAncestors(path))
        .flatMap((path) => (this.#userHomes.includes(path) ? [] : (this.#known[path]?.project ?? [])));
      const isMatch = this.#testPatterns(
        (pattern) =>
          paths.some((path) => this.#matchPath(pattern, path)) ||
          Object.entries(identity.directories).some(([path, entry]) => this.#matchEntry(pattern, path, entry)) ||
          [identity.project, ...enclosingProjects].some((name) => this.#matchProject(pattern, name)),
      );
      return isMatch || identity.denial?.isGuess === true;
    });
  }

  /** The existing directories that entries name by path. */
  listDirectories(): string[] {
    return this.#patterns.flatMap(({ paths }) => paths).filter((path) => existsSync(path));
  }

  /** The entries that match no known directory, none of `projects`, and nothing that was tested so far. */
  listUnmatchedEntries(projects: readonly string[]): string[] {
    const allProjects = [...new Set([...projects, ...Object.values(this.#known).map(({ project }) => project)])];
    return this.#patterns
      .filter(({ text }) => text !== '_global')
      .filter(({ text, paths }) => !this.#matchedEntries.has(text) && !paths.some((path) => existsSync(path)))
      .filter((pattern) => !allProjects.some((project) => this.#matchProject(pattern, project)))
      .map(({ text }) => text);
  }

  #testPatterns(isMatch: (pattern: ExclusionPattern) => boolean): boolean {
    const matches = this.#patterns.filter(isMatch);
    for (const { text } of matches) this.#matchedEntries.add(text);
    return matches.length > 0;
  }

  #matchProject(pattern: ExclusionPattern, project: string): boolean {
    return (
      matchName(pattern, project) ||
      Object.entries(this.#known).some(
        ([path, entry]) => entry.project === project && this.#matchEntry(pattern, path, entry),
      )
    );
  }

  #matchEntry(pattern: ExclusionPattern, path: string, entry: KnownDirectory): boolean {
    if (matchNames(pattern, entry) || this.#matchPath(pattern, path)) return true;
    return !entry.inode && !entry.checkout && !entry.remote && this.#matchRemovedWorktree(pattern, path);
  }

  #matchCheckout(pattern: ExclusionPattern, rootPath: string, entry: KnownDirectory): boolean {
    return pattern.resultsByCheckout.getOrInsertComputed(entry, () => this.#matchEntry(pattern, rootPath, entry));
  }

  #matchPath({ paths, segments }: ExclusionPattern, path: string): boolean {
    if (
      paths.some((parent) =>
        `${normalizePathCase(path)}/`.startsWith(`${normalizePathCase(parent).replace(/\/$/, '')}/`),
      )
    )
      return true;
    if (segments.length === 0) return false;
    // The components of the user's home are in every path, so a name does not match them.
    const userHome = this.#userHomes.find((home) => path.startsWith(`${home}/`)) ?? '';
    return `/${splitSegments(path.slice(userHome.length)).join('/')}/`.includes(`/${segments.join('/')}/`);
  }

  /** A directory that was removed before it was seen, such as `bank-hotfix`, may have been a worktree of `bank`. */
  #matchRemovedWorktree(pattern: ExclusionPattern, path: string): boolean {
    const removedNames = listAncestors(path)
      .filter((ancestor) => !existsSync(ancestor) || basename(dirname(ancestor)) === 'worktrees')
      .map((ancestor) => slugifyName(basename(ancestor)));
    if (removedNames.length === 0) return false;
    const checkoutNames = Object.entries(this.#known)
      .filter(([rootPath, entry]) => entry.checkout && this.#matchCheckout(pattern, rootPath, entry))
      .map(([rootPath]) => slugifyName(basename(rootPath)));
    const stems = [
      ...checkoutNames,
      ...pattern.segments.slice(-1),
      ...pattern.paths.map((rootPath) => slugifyName(basename(rootPath))),
    ];
    const isInWorktrees = path.includes('worktrees/');
    return removedNames.some((name) =>
      stems.some((stem) => `${name}-`.startsWith(`${stem}-`) || (isInWorktrees && stem.endsWith(`-${name}`))),
    );
  }
}

function parsePattern(text: string, userHome: string): Omit<ExclusionPattern, 'resultsByCheckout'> {
  const value = text
    .trim()
    .replace(/^(["'])(.*)\1$/, '$2')
    .replace(/^file:\/\/(.*)/, (_, path: string) => unescape(path))
    .replaceAll('\\ ', ' ')
    .replaceAll('\\', '/')
    .replace(/(?<=.)(?:\/\*+|\/\.git|\/)+$/, '')
    .replace(HOME_PREFIX, () => userHome);
  if (/^(?:[a-z]:)?\//i.test(value)) {
    const path = resolve('/', value);
    return { text, paths: [...new Set([path, resolveRealPath(path) ?? path])], names: [], segments: [] };
  }
  // The host is not compared, since SSH aliases and mirrors give one repository several.
  const path = REMOTE_PREFIX.test(value) ? value.replace(REMOTE_PREFIX, '').replace(WEB_PAGE_SUFFIX, '') : value;
  const segments = splitSegments(path.replace(/\.git$/, ''));
  return {
    text,
    paths: [],
    names: [text, slugifyName(value), slugifyName(segments.join('/')), parseRemoteName(value) ?? ''],
    segments,
  };
}

function matchName({ names, segments }: ExclusionPattern, name: string): boolean {
  return names.includes(name) || (segments.length > 1 && name.endsWith(`-${segments.join('-')}`));
}

function matchNames(pattern: ExclusionPattern, { project, remote, aliases = [] }: KnownDirectory): boolean {
  return [project, remote ?? project, ...aliases].some((name) => matchName(pattern, name));
}

function splitSegments(path: string): string[] {
  return path.split('/').map(slugifyName).filter(Boolean);
}

// The default file system of macOS ignores case and Unicode normalization.
function normalizePathCase(path: string): string {
  return path.normalize('NFC').toLowerCase();
}
