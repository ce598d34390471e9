// Bundles lib/ on first use. npm cannot run a build script when it installs globally from a git URL.
import { createHash } from 'node:crypto';
import {
  existsSync,
  globSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { deleteUnusedBundles } from './bundle-leases.js';
import { getHookLinkName, cacheDirectories, packageRoot } from './bundle-paths.cjs';
import { precompileBundle } from './code-cache.cjs';

const MAIN_ENTRY = 'lib/cli/main.ts';
// The hook, the modules that it imports lazily, and the worker threads.
const SMALL_ENTRIES = [
  'lib/hooks/hook.ts',
  'lib/hooks/start-learn.ts',
  'lib/recall/build-index.ts',
  'lib/triggers/compile.ts',
  'lib/triggers/checks/evaluate.ts',
  'lib/**/*.worker.ts',
];

/** Returns the directory of the bundle of the current sources, and builds the bundle if it is missing. */
export async function ensureBundle() {
  const fingerprint = computeFingerprint();
  const existingBundle = cacheDirectories
    .map((cacheDirectory) => join(cacheDirectory, fingerprint))
    .find((directory) => existsSync(directory));
  if (existingBundle) return existingBundle;
  try {
    return await createBundle(cacheDirectories[0], fingerprint);
  } catch (error) {
    if (!['EACCES', 'EROFS', 'EPERM'].includes(error.code)) throw error;
    return await createBundle(cacheDirectories[1], fingerprint);
  }
}

function computeFingerprint() {
  const paths = [
    `${packageRoot}/package.json`,
    `${packageRoot}/bin/bundle.js`,
    `${packageRoot}/bin/code-cache.cjs`,
    ...listFilesRecursively(`${packageRoot}/lib`),
  ];
  const listing = paths.map((path) => `${path} ${statSync(path).ctimeMs}`).join('\n');
  return createHash('sha256').update(`${process.version}\n${listing}`).digest('hex').slice(0, 16);
}

// With the `recursive` option the fingerprint takes twice as long, on every start.
function listFilesRecursively(directory) {
  return readdirSync(directory, { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() ? listFilesRecursively(`${directory}/${entry.name}`) : `${directory}/${entry.name}`,
  );
}

async function createBundle(cacheDirectory, fingerprint) {
  mkdirSync(cacheDirectory, { recursive: true });
  deleteUnusedBundles(cacheDirectory);
  const tempDirectory = mkdtempSync(join(cacheDirectory, 'draft-'));
  const directory = join(cacheDirectory, fingerprint);
  try {
    await buildEntries(join(tempDirectory, 'out'));
    for (const path of globSync('*.cjs', { cwd: join(tempDirectory, 'out'), exclude: ['main.cjs', '*.worker.cjs'] }))
      precompileBundle(join(tempDirectory, 'out', path));
    mkdirSync(join(tempDirectory, 'out', 'leases'));
    symlinkSync(fingerprint, join(tempDirectory, 'link'));
    renameSync(join(tempDirectory, 'link'), join(cacheDirectory, getHookLinkName()));
    renameSync(join(tempDirectory, 'out'), directory);
  } catch (error) {
    // Another process may have finished the same bundle first.
    if (!existsSync(directory)) throw error;
  } finally {
    rmSync(tempDirectory, { recursive: true, force: true });
  }
  return directory;
}

async function buildEntries(outdir) {
  const { build } = await import('esbuild');
  const commonOptions = {
    absWorkingDir: packageRoot,
    entryNames: '[name]',
    outdir,
    bundle: true,
    platform: 'node',
    target: 'node26',
    define: { BUNDLED_FROM: JSON.stringify(packageRoot) },
    // Its default entry is a UMD module, whose imports a bundler cannot follow.
    alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
    // CommonJS starts faster than ES modules, and V8 can cache its bytecode.
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
    supported: { 'dynamic-import': false },
    minify: true,
    logLevel: 'error',
  };
  // One file, which is in memory whole, because `npm install` deletes the package directory under a running process.
  await build({
    ...commonOptions,
    entryPoints: [MAIN_ENTRY],
    define: { ...commonOptions.define, 'import.meta.url': '__fileUrl' },
    banner: { js: `'use strict'; const __fileUrl = require('node:url').pathToFileURL(__filename).href;` },
  });
  await build({
    ...commonOptions,
    entryPoints: SMALL_ENTRIES,
    plugins: [
      { name: 'split', setup: splitCommonJs },
      { name: 'defer', setup: deferCrypto },
    ],
  });
}

// esbuild splits ES modules only.
function splitCommonJs(build) {
  build.onResolve({ filter: /\.ts$/ }, ({ kind, path }) =>
    kind === 'dynamic-import' ? { path: `./${basename(path, '.ts')}.cjs`, external: true } : undefined,
  );
}

// Few hooks hash anything, and loading node:crypto takes a tenth of a hook's time.
function deferCrypto(build) {
  build.onResolve({ filter: /^node:crypto$/ }, ({ path }) => ({ path, namespace: 'deferred' }));
  build.onLoad({ filter: /./, namespace: 'deferred' }, () => ({
    contents: `let crypto; export const hash = (name, data) => (crypto ??= require('crypto')).hash(name, data);`,
  }));
}
