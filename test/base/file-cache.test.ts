import { appendFileSync, mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { FileCache } from '../../lib/base/file-cache.ts';
import { readText } from '../../lib/base/read.ts';
import { writeFileAtomic } from '../../lib/base/write.ts';

it('loads a file again only after another writer has created, extended or replaced it', () => {
  using directory = mkdtempDisposableSync(join(tmpdir(), 'file-cache-'));
  const path = join(directory.path, 'file');
  const cache = new FileCache();
  const readCached = () => cache.getOrLoad(path, () => readText(path));
  expect(readCached()).toBeNull();
  writeFileAtomic(path, 'a');
  expect(readCached()).toBe('a');
  cache.setValue(path, 'cached');
  expect(readCached()).toBe('cached');
  appendFileSync(path, 'b');
  expect(readCached()).toBe('ab');
  writeFileAtomic(path, 'cd');
  expect(readCached()).toBe('cd');
});
