// Loads bundles from bytecode. Node's compile cache omits the functions that V8 compiles on their first call, and
// compiling those takes a fifth of a short process's time. V8 ignores a cache that another version of it wrote.
const { existsSync, readFileSync, renameSync, writeFileSync } = require('node:fs');
const { dirname } = require('node:path');
const { Script } = require('node:vm');

const exportsByPath = new Map();

/** Caches all functions of the bundle at `path`, for `loadPrecompiled`. */
function precompileBundle(path) {
  const { setFlagsFromString } = require('node:v8');
  setFlagsFromString('--no-lazy');
  const script = compileBundle(path);
  // V8 accepts a cache only under the flags with which it was serialized.
  setFlagsFromString('--lazy');
  writeFileSync(`${path}.cache`, script.createCachedData());
}

/** `require` for a small bundle and its siblings. */
function loadPrecompiled(path) {
  return exportsByPath.getOrInsertComputed(path, () =>
    runBundle(compileBundle(path, readFileSync(`${path}.cache`)), path),
  );
}

/** `require` for a large bundle. The first successful process with `profile` caches the functions that it called. */
function loadProfiled(path, profile) {
  const cachePath = `${path}.${profile}.cache`;
  const script = compileBundle(path, existsSync(cachePath) ? readFileSync(cachePath) : undefined);
  process.on('exit', (exitCode) => {
    if (exitCode !== 0 || script.cachedDataRejected === false) return;
    try {
      writeFileSync(`${cachePath}.${process.pid}`, script.createCachedData());
      renameSync(`${cachePath}.${process.pid}`, cachePath);
    } catch {
      // A read-only installation or a full disk must not fail the command.
    }
  });
  return runBundle(script, path);
}

function compileBundle(filename, cachedData) {
  const source = `(function (module, require, __filename) {${readFileSync(filename, 'utf8')}\n})`;
  return new Script(source, { filename, cachedData });
}

function runBundle(script, path) {
  const module = { exports: {} };
  const requireModule = (name) =>
    name.startsWith('./') ? loadPrecompiled(dirname(path) + name.slice(1)) : require(name);
  script.runInThisContext()(module, requireModule, path);
  return module.exports;
}

module.exports = { loadPrecompiled, loadProfiled, precompileBundle };
