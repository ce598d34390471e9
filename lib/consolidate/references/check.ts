import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import * as z from 'zod';
import type { EnvironmentVariables } from '../../base/environment.ts';
import { parseJson } from '../../base/json.ts';
import { listFileNames } from '../../base/read.ts';
import { resolveRealPath } from '../../projects/repository.ts';
import { isOutsideCheckout, readManifest, readTrackedFiles, type TrackedFiles } from './checkout.ts';
import type { Reference } from './find.ts';

// In order of precedence, for checkouts that disagree.
const STATUSES = ['present', 'unknown', 'deleted', 'missing'] as const;
type ReferenceStatus = (typeof STATUSES)[number];

export interface CheckedReference extends Reference {
  /** `deleted`: missing, with a deletion in the git history. `unknown`: no evidence either way. */
  status: ReferenceStatus;
}
export type ReferenceChecker = (project: string, references: readonly Reference[]) => Promise<CheckedReference[]>;

interface Checkout {
  root: string;
  getTrackedFiles: () => Promise<TrackedFiles | null>;
}

const GENERATED_PATH =
  /(?:^|\/)(?:node_modules|dist|build|out|target|coverage|te?mp|logs?|\.?venv|\.git|\.env[\w.]*)(?:\/|$)/;
const LOCAL_BIN_DIRECTORIES = ['node_modules/.bin', '.venv/bin', 'venv/bin', 'bin'];
const MAX_MANIFESTS = 200;
const packageSchema = z.object({ scripts: z.record(z.string(), z.unknown()).default({}) });

/** The checker is read-only: it never executes or writes anything that a learning references. */
export function createReferenceChecker(
  listDirectories: (project: string) => string[],
  env: EnvironmentVariables,
): ReferenceChecker {
  const getCheckouts = memoizeByKey((project) =>
    [...new Set(listDirectories(project).flatMap((directory) => resolveRealPath(directory) ?? []))]
      .filter(hasFiles)
      .map((root) => {
        const getTrackedFiles = memoizeByKey(() => readTrackedFiles(root, env));
        return { root, getTrackedFiles: () => getTrackedFiles('') };
      }),
  );
  const resolveStatus = async (project: string, reference: Reference): Promise<ReferenceStatus> => {
    const results: ReferenceStatus[] = [];
    for (const checkout of getCheckouts(project)) {
      if (!results.includes('present')) results.push(await checkReference(checkout, reference, env));
    }
    return STATUSES.find((status) => results.includes(status)) ?? 'unknown';
  };
  const cache = new Map<string, ReferenceStatus>();
  return async (project, references) => {
    const checkedReferences: CheckedReference[] = [];
    for (const reference of references) {
      const key = JSON.stringify([project, reference]);
      const status = cache.get(key) ?? (await resolveStatus(project, reference));
      cache.set(key, status);
      checkedReferences.push({ ...reference, status });
    }
    return checkedReferences;
  };
}

export function isMissingReference({ status }: CheckedReference): boolean {
  return status === 'deleted' || status === 'missing';
}

async function checkReference(
  checkout: Checkout,
  { kind, name }: Reference,
  env: EnvironmentVariables,
): Promise<ReferenceStatus> {
  if (kind === 'path') return checkPath(checkout, name);
  if (kind === 'program') {
    const searchDirectories = [
      ...LOCAL_BIN_DIRECTORIES.map((directory) => join(checkout.root, directory)),
      ...(env.PATH?.split(delimiter) ?? []),
    ];
    // A scheduler's PATH is minimal, so a failed lookup is inconclusive.
    return searchDirectories.some((directory) => existsSync(join(directory, name))) ? 'present' : 'unknown';
  }
  const manifestName = kind === 'script' ? 'package.json' : 'Makefile';
  const paths = [...new Set([manifestName, ...((await checkout.getTrackedFiles())?.findBySuffix(manifestName) ?? [])])];
  const manifests = paths.slice(0, MAX_MANIFESTS).flatMap((path) => readManifest(checkout.root, path) ?? []);
  const results = manifests.map((text) => (kind === 'script' ? hasScript(text, name) : hasTarget(text, name)));
  if (results.includes(true)) return 'present';
  return results.length === 0 || results.includes(null) || paths.length > MAX_MANIFESTS ? 'unknown' : 'missing';
}

async function checkPath({ root, getTrackedFiles }: Checkout, path: string): Promise<ReferenceStatus> {
  if (isOutsideCheckout(root, path)) return 'unknown';
  if (existsSync(join(root, path))) return 'present';
  const trackedFiles = await getTrackedFiles();
  // A path may be relative to any directory, which in a monorepo is rarely the root.
  if (trackedFiles?.findBySuffix(path).some((trackedPath) => trackedPath !== path)) return 'present';
  if (GENERATED_PATH.test(path) || trackedFiles?.findBySuffix(path).length || (await trackedFiles?.isIgnored(path)))
    return 'unknown';
  return trackedFiles?.wasDeleted(path) ? 'deleted' : 'missing';
}

function hasScript(manifest: string, name: string): boolean | null {
  const parsed = parseJson(manifest, packageSchema);
  return parsed.ok ? Object.hasOwn(parsed.value.scripts, name) : null;
}

/** Returns null if an include or a pattern rule in `makefile` could define the target `name`. */
function hasTarget(makefile: string, name: string): boolean | null {
  const rules = [...makefile.matchAll(/^([^\s:#=][^\n:#=]*):(?!=)/gm)].flatMap(([, names = '']) => names.split(/\s+/));
  if (rules.includes(name)) return true;
  return /^-?include\b/m.test(makefile) || rules.some((rule) => /[%$]/.test(rule)) ? null : false;
}

// An empty or unreadable directory may be an unmounted volume, or a clone without a working tree.
function hasFiles(root: string): boolean {
  try {
    return listFileNames(root).some((name) => name !== '.git');
  } catch {
    return false;
  }
}

function memoizeByKey<T extends object>(compute: (key: string) => T): (key: string) => T {
  const cache = new Map<string, T>();
  return (key) => cache.getOrInsertComputed(key, compute);
}
