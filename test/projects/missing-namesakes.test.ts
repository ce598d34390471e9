import { expect, test } from 'vitest';
import { mapMissingNamesakes } from '../../lib/projects/missing-namesakes.ts';

const MISSING = { remote: null, checkout: false, inode: null };

test.each([
  ['another missing directory of that name', '/b/app', MISSING, 'app'],
  ['a missing directory of another name', '/b/api', MISSING, 'other'],
  ['a directory that existed here', '/b/app', { ...MISSING, inode: '1:2' }, 'other'],
  ['a directory with a remote', '/b/app', { ...MISSING, remote: 'acme-app' }, 'other'],
])('%s is pooled only if nothing distinguishes it', (_name, directory, entry, expectedProject) => {
  const projects = mapMissingNamesakes({
    '/a/app': { ...MISSING, project: 'app' },
    [directory]: { ...entry, project: 'other' },
  });
  expect(projects.get('other') ?? 'other').toBe(expectedProject);
});
