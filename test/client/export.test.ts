import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { seedLearnings } from '../support/builders.ts';
import { runClaude } from '../support/clients.ts';
import { createSandbox, writeFile } from '../support/sandbox.ts';

const IMPORT_SYNTAX_VARIANTS = [
  '@x.md',
  'See @./x.md',
  'See\n@x.md',
  '\\@x.md',
  '\\\\@x.md',
  '*a*@x.md',
  '`a`@x.md',
  '(a)[@x.md](b)',
  '&#64;x.md',
  'a@b.org@x.md',
  '<b>@x.md',
];

test('no exported learning makes Claude Code read a file', async () => {
  const sandbox = createSandbox();
  const cwd = join(sandbox.root, 'shop');
  const exportPath = writeFile(join(cwd, 'CLAUDE.md'), '');
  writeFile(join(cwd, 'x.md'), 'Imported through a learning.');
  writeFile(join(cwd, 'own.md'), 'Imported by the user.');
  seedLearnings(sandbox.context(), [...IMPORT_SYNTAX_VARIANTS, 'The last rule.']);
  await sandbox.json('export', exportPath);
  appendFileSync(exportPath, '\n@own.md\n');

  const serializedRequests = JSON.stringify((await runClaude(sandbox, 'Hello', { cwd })).requests);

  expect(serializedRequests).toContain('The last rule.');
  expect(serializedRequests).toContain('Imported by the user.');
  expect(serializedRequests).not.toContain('Imported through a learning.');
});
