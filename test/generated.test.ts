import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { getPackagePath } from '../lib/base/package-root.ts';
import { buildProgram } from '../lib/cli/program.ts';
import { renderGeneratedFiles } from '../scripts/generated-files.ts';

test('the schemas and the reference pages match the code (`npm run generate` rewrites them)', async () => {
  const files = await renderGeneratedFiles();
  for (const [path, content] of files) expect(readFileSync(getPackagePath(path), 'utf8'), path).toBe(content);
  expect(readdirSync(getPackagePath('schemas')).filter((name) => !files.has(`schemas/${name}`))).toEqual([]);
});

test('every command shows an example in its help', async () => {
  const withInner = (command) => [command, ...command.commands.flatMap(withInner)];
  const lacking = (await buildProgram([])).commands.flatMap(withInner).filter((command) => {
    let help = '';
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    return !/Examples?:\n +\S/.test(help);
  });
  expect(lacking.map((command) => command.name())).toEqual([]);
});
