import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createTwoFilesPatch } from 'diff';
import fastGlob from 'fast-glob';
import { readText } from '../base/read.ts';
import { createDirectory } from '../base/write.ts';
import { type TaskCheck, compileCheckPattern, type TaskFiles } from '../domain/eval-task.ts';

const MAX_FILE_BYTES = 1_000_000;
const MAX_CHANGED_LINES = 2000;
// A symbolic link could point outside the working directory, so only regular files are read.
const GLOB_OPTIONS = { dot: true, followSymbolicLinks: false, ignore: ['.git/**', '**/node_modules/**'] };

/** The text of each file in the working directory after the agent exited, by relative path. */
export type DirectorySnapshot = ReadonlyMap<string, string>;

export function writeTaskFiles(directory: string, files: TaskFiles): void {
  createDirectory(directory);
  for (const [path, text] of Object.entries(files)) {
    createDirectory(dirname(join(directory, path)));
    writeFileSync(join(directory, path), text);
  }
}

export function snapshotDirectory(directory: string): DirectorySnapshot {
  const entries = fastGlob.sync('**', { ...GLOB_OPTIONS, cwd: directory, stats: true });
  return new Map(
    entries
      .sort((left, right) => left.path.localeCompare(right.path))
      .map(({ path, stats }) => [
        path,
        (stats?.size ?? 0) > MAX_FILE_BYTES ? '(too large to read)\n' : (readText(join(directory, path)) ?? ''),
      ]),
  );
}

/** A missing file fails `not_regex` too, so that an agent that writes nothing does not pass. */
export function passesCheck(check: TaskCheck, directory: string, files: DirectorySnapshot): boolean {
  if (check.kind === 'glob_empty')
    return fastGlob.sync(check.pattern, { ...GLOB_OPTIONS, cwd: directory }).length === 0;
  const text = files.get(check.path);
  if (text === undefined || check.kind === 'file_exists') return text !== undefined;
  return compileCheckPattern(check).matcher(text).find() === (check.kind === 'regex');
}

export function diffSnapshot(fixture: TaskFiles, after: DirectorySnapshot): string {
  const before = new Map(Object.entries(fixture));
  const changedPaths = [...new Set(before.keys()).union(after)].filter((path) => before.get(path) !== after.get(path));
  const patches = changedPaths.sort().map((path) => {
    const [oldPath, newPath] = [
      before.has(path) ? `a/${path}` : '/dev/null',
      after.has(path) ? `b/${path}` : '/dev/null',
    ];
    const options = { maxEditLength: MAX_CHANGED_LINES };
    const patch = createTwoFilesPatch(
      oldPath,
      newPath,
      before.get(path) ?? '',
      after.get(path) ?? '',
      undefined,
      undefined,
      options,
    );
    return patch ?? `${path} differs in over ${MAX_CHANGED_LINES} lines.\n`;
  });
  return patches.join('');
}
