import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { type KnownDirectories, normalizeMissingPath, WORKTREE_SEGMENTS } from './identity.ts';
import { findRepository, listAncestors, resolveRealPath } from './repository.ts';

const MANIFEST_NAMES = [
  'package.json',
  'deno.json',
  'pyproject.toml',
  'setup.py',
  'requirements.txt',
  'Cargo.toml',
  'go.mod',
  'pom.xml',
  'build.gradle',
  'build.gradle.kts',
  'Gemfile',
  'composer.json',
  'mix.exs',
  'pubspec.yaml',
  'Package.swift',
];

export interface ProjectDirectory {
  /** Relative to the root of the checkout, which is `.`. */
  directory: string;
  /** The nearest directory with a package manifest, unless that is the root. */
  package?: string;
}

/** Converts the absolute `path` to a directory of `project`. Null if it is in none of the project's checkouts. */
export function locateDirectory(path: string, project: string, known: KnownDirectories): ProjectDirectory | null {
  const realPath = resolveRealPath(path);
  if (realPath !== null) return locateInCheckout(realPath, project, known);
  const missingPath = normalizeMissingPath(path);
  return (
    locateInCheckout(missingPath.replace(WORKTREE_SEGMENTS, ''), project, known) ??
    locateInCheckout(missingPath, project, known)
  );
}

function locateInCheckout(path: string, project: string, known: KnownDirectories): ProjectDirectory | null {
  const root = findCheckoutRoot(path, project, known);
  if (root === undefined) return null;
  const directory = relative(root, path) || '.';
  // The packages of a deleted worktree are looked up in another checkout.
  const checkout = existsSync(root) ? root : listCheckouts(project, known)[0];
  const packageDirectory = listAncestors(directory)
    .filter((ancestor) => ancestor !== '.' && !ancestor.includes('node_modules'))
    .find((ancestor) => checkout && MANIFEST_NAMES.some((name) => existsSync(join(checkout, ancestor, name))));
  return { directory, ...(packageDirectory && { package: packageDirectory }) };
}

/** The roots of the existing checkouts of `project`. */
export function listCheckouts(project: string, known: KnownDirectories): string[] {
  return Object.entries(known)
    .filter(([path, entry]) => entry.project === project && entry.checkout && existsSync(path))
    .map(([path]) => path);
}

function findCheckoutRoot(path: string, project: string, known: KnownDirectories): string | undefined {
  const knownRoot = listAncestors(path).find((ancestor) => known[ancestor]?.project === project);
  try {
    // A worktree inside the main checkout has no entry in `known`.
    const repository = findRepository(path);
    return repository && known[repository.main]?.project === project ? repository.checkout : knownRoot;
  } catch {
    return knownRoot;
  }
}
