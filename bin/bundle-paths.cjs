const { statSync } = require('node:fs');
const path = require('node:path');

const packageRoot = path.dirname(__dirname);

/** The parent directories of bundles. The second is for a package that another user, such as root, installed. */
const cacheDirectories = [
  path.join(packageRoot, 'dist'),
  path.join(process.env.HOME || require('node:os').homedir(), '.cache', 'dreaming'),
];

/** The name of the symlink to the newest bundle of this installation. Hooks follow it to skip the fingerprint. */
function getHookLinkName() {
  const { ino, ctimeMs } = statSync(path.join(packageRoot, 'package.json'));
  return `hooks-${ino}-${ctimeMs}`;
}

module.exports = { packageRoot, cacheDirectories, getHookLinkName };
