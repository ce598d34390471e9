#!/usr/bin/env node
// Starts a hook. CommonJS, because Node's loader for ES modules alone would use up much of a hook's time.
const { existsSync } = require('node:fs');
const { getHookLinkName, cacheDirectories } = require('./bundle-paths.cjs');
const { loadPrecompiled } = require('./code-cache.cjs');

async function startHook() {
  const existingBundle = cacheDirectories
    .map((directory) => `${directory}/${getHookLinkName()}`)
    .find((link) => existsSync(link));
  const bundleDirectory = existingBundle ?? (await (await import('./bundle.js')).ensureBundle());
  await loadPrecompiled(`${bundleDirectory}/hook.cjs`).runHook();
  // All output is synchronous, and an orderly shutdown would wait for V8's background compiler.
  process.exit(0);
}

// Fails open: the error is printed and the exit code stays 0.
startHook().catch((error) => console.error(`dream-hook: ${error.message}`));
