import { accessSync, constants, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, parse, relative, resolve } from 'node:path';
import { toErrorDetails, getErrnoCode } from '../../base/errors.ts';
import type { TranscriptFormat } from '../agent.ts';
import { findTranscriptFormat, getTranscriptAgent } from '../registry.ts';
import { UnknownSchemaError } from './database.ts';

export interface TranscriptRoot {
  path: string;
  /** Null if the directory can contain any agent's transcripts. Each file's name then determines its format. */
  format: TranscriptFormat | null;
  configDirectory?: string;
}

export interface TranscriptFile {
  path: string;
  agent: string;
  isSubagent: boolean;
  /** The byte count, or the row count of a session in a database. */
  size: number;
  /** The modification time in epoch milliseconds, under the key that cursors store. */
  modified: number;
  birthtimeMs: number;
  /** For a session in a database, the config directory of its agent. */
  configDirectory?: string | undefined;
}

export interface DiscoveryError {
  path: string;
  kind: 'unreadable' | 'symlink_loop' | 'unknown_schema';
  cause: string;
}

export interface DiscoveryResult {
  files: TranscriptFile[];
  errors: DiscoveryError[];
}

interface WalkState extends DiscoveryResult {
  /** Real paths of the roots and of the symlinked directories that were entered. */
  enteredPaths: string[];
}

/**
 * Lists the transcripts under `roots`. A missing root counts as empty; unreadable paths are reported. If all of
 * `selectedPaths` are under a root, only they are listed, each with the directory of the same name (its subagents).
 */
export function discoverTranscripts(
  roots: readonly TranscriptRoot[],
  selectedPaths?: readonly string[],
): DiscoveryResult {
  const walk: WalkState = { files: [], errors: [], enteredPaths: [] };
  const pathsByRoot = Map.groupBy(new Set(selectedPaths?.map((path) => resolve(path))), (path) =>
    roots.find((root) => isWithin(path, root.path)),
  );
  const isLimited = selectedPaths !== undefined && !pathsByRoot.has(undefined);
  for (const root of roots) {
    if (root.format?.database) {
      const sessionIds = isLimited ? (pathsByRoot.get(root) ?? []).map((path) => basename(path)) : [undefined];
      for (const sessionId of sessionIds) recordErrors(walk, root.path, () => visitDatabase(walk, root, sessionId));
      continue;
    }
    if (!isLimited) recordErrors(walk, root.path, () => enterDirectory(walk, root, ''));
    for (const path of (isLimited && pathsByRoot.get(root)) || []) {
      const name = relative(root.path, path);
      recordErrors(walk, path, () => visitEntry(walk, root, name, false));
      recordErrors(walk, path, () => enterDirectory(walk, root, join(dirname(name), parse(name).name)));
    }
  }
  return { files: walk.files, errors: walk.errors };
}

function visitDatabase(walk: WalkState, { path, format, configDirectory }: TranscriptRoot, sessionId?: string): void {
  if (!format?.database) return;
  // SQLite reports a missing file and a denied access with the same error.
  accessSync(path, constants.R_OK);
  try {
    for (const { id, isSubagent, rowCount, createdMs, updatedMs } of format.database.listSessions(path, sessionId)) {
      walk.files.push({
        path: `${path}/${id}`,
        agent: format.agentName,
        isSubagent,
        size: rowCount,
        modified: updatedMs,
        birthtimeMs: createdMs,
        configDirectory,
      });
    }
  } catch (error) {
    const { message } = toErrorDetails(error);
    const { displayName } = getTranscriptAgent(format.agentName);
    walk.errors.push(
      error instanceof UnknownSchemaError
        ? { path, kind: 'unknown_schema', cause: `${displayName} wrote it with an unknown schema version (${message})` }
        : { path, kind: 'unreadable', cause: message },
    );
  }
}

// fast-glob follows a symlink loop until the path is too long, and either ignores or throws on an unreadable
// directory.
function enterDirectory(walk: WalkState, root: TranscriptRoot, relativePath: string): void {
  const directory = join(root.path, relativePath);
  const realPath = realpathSync.native(directory);
  if (relativePath !== '' && isWithin(realpathSync.native(join(directory, '..')), realPath)) {
    walk.errors.push({
      path: directory,
      kind: 'symlink_loop',
      cause: 'the symlink points to an ancestor directory',
    });
    return;
  }
  if (walk.enteredPaths.some((enteredPath) => isWithin(realPath, enteredPath))) return;
  walk.enteredPaths.push(realPath);
  walkDirectory(walk, root, relativePath);
}

function walkDirectory(walk: WalkState, root: TranscriptRoot, relativePath: string): void {
  for (const entry of readdirSync(join(root.path, relativePath), { withFileTypes: true })) {
    const entryPath = relativePath === '' ? entry.name : `${relativePath}/${entry.name}`;
    recordErrors(walk, `${root.path}/${entryPath}`, () =>
      entry.isDirectory()
        ? walkDirectory(walk, root, entryPath)
        : visitEntry(walk, root, entryPath, entry.isSymbolicLink()),
    );
  }
}

function visitEntry(walk: WalkState, root: TranscriptRoot, relativePath: string, isSymlink: boolean): void {
  const candidateFormat = root.format ?? findTranscriptFormat(relativePath);
  const format = candidateFormat?.isTranscript(relativePath) ? candidateFormat : undefined;
  if (!format && !isSymlink) return;
  const path = `${root.path}/${relativePath}`;
  const stats = statSync(path);
  if (stats.isDirectory()) enterDirectory(walk, root, relativePath);
  if (format && stats.isFile()) {
    const { size, mtimeMs: modified, birthtimeMs } = stats;
    walk.files.push({
      path,
      agent: format.agentName,
      isSubagent: format.isSubagent?.(relativePath) ?? false,
      size,
      modified,
      birthtimeMs,
    });
  }
}

function recordErrors(walk: WalkState, path: string, operation: () => void): void {
  try {
    operation();
  } catch (error) {
    const code = getErrnoCode(error);
    const kind = code === 'ELOOP' ? 'symlink_loop' : 'unreadable';
    if (code !== 'ENOENT') walk.errors.push({ path, kind, cause: code ?? toErrorDetails(error).message });
  }
}

function isWithin(path: string, directory: string): boolean {
  return join(path, '/').startsWith(join(directory, '/'));
}
