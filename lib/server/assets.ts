import { createRequire } from 'node:module';
import { basename, extname } from 'node:path';
import type * as Esbuild from 'esbuild';
import { getPackagePath } from '../base/package-root.ts';

export interface Asset {
  contentType: string;
  text: string;
}

const CONTENT_TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
};

/** Bundles the page in memory and returns its assets by URL path. A request path never reaches the file system. */
export async function buildAssets(): Promise<Map<string, Asset>> {
  // esbuild locates its binary relative to its own path, so it cannot be bundled.
  const esbuild = createRequire(getPackagePath('package.json'))('esbuild') as typeof Esbuild;
  const { outputFiles } = await esbuild.build({
    absWorkingDir: getPackagePath('lib/server/page'),
    entryPoints: ['index.html', 'icon.svg', 'main.tsx', 'main.css'],
    loader: { '.html': 'copy', '.svg': 'copy' },
    outdir: 'out',
    write: false,
    bundle: true,
    minify: true,
    format: 'esm',
    target: ['chrome111', 'firefox115', 'safari16.4'],
    // esbuild ignores a tsconfig.json under node_modules, which is where the package is installed.
    jsx: 'automatic',
    jsxImportSource: 'preact',
    logLevel: 'silent',
  });
  return new Map(
    outputFiles.map(({ path, text }) => [
      `/${basename(path).replace('index.html', '')}`,
      { contentType: `${CONTENT_TYPES[extname(path)]}; charset=utf-8`, text },
    ]),
  );
}
