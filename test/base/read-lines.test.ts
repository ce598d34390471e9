import { join } from 'node:path';
import { expect, it } from 'vitest';
import { readLines } from '../../lib/base/read.ts';
import { createTempDirectory, writeFile } from '../support/sandbox.ts';

it.each([
  ['no text', ['']],
  ['blank lines and a final newline', ['', 'a\r', '', '']],
  ['lines of multi-byte characters that span chunks', ['a', '日本語'.repeat(30_000), 'é'.repeat(40_000), 'b']],
  ['newlines at chunk boundaries', ['a'.repeat(65_535), 'b'.repeat(65_536), 'c']],
])('reads the lines of a file with %s, without its byte order mark', (_, lines) => {
  for (const prefix of ['', '\ufeff']) {
    const path = join(createTempDirectory(), 'file');
    writeFile(path, prefix + lines.join('\n'));
    expect([...readLines(path)]).toEqual(lines);
  }
});
