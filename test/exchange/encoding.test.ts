import { join } from 'node:path';
import { expect, test } from 'vitest';
import { importCcgm } from '../../lib/exchange/ccgm/import.ts';
import { importJsonl } from '../../lib/exchange/import-jsonl.ts';
import { importNotes } from '../../lib/exchange/import-notes.ts';
import { readSettings } from '../../lib/agents/command-hooks/settings-file.ts';
import { loadConfig } from '../../lib/config/load.ts';
import { readLoadedRules } from '../../lib/agents/loaded-rules.ts';
import { writeFile } from '../support/sandbox.ts';
import { createMachine } from '../sync/machines.ts';

const LATIN1_JSON = Buffer.from('{"name": "Größe"}', 'latin1');

test.each([
  ['config', (sandbox) => loadConfig(sandbox.home)],
  ['agent settings', (sandbox) => readSettings(sandbox.home.config)],
  ['JSONL import', (sandbox, context) => importJsonl(context, sandbox.home.config)],
])('%s in Latin-1 is refused with its path', (_name, read) => {
  const sandbox = createMachine();
  const context = sandbox.context();
  writeFile(sandbox.home.config, LATIN1_JSON);
  expect(() => read(sandbox, context)).toThrow(`${sandbox.home.config} is not UTF-8`);
});

test('an instruction file in Latin-1 does not hide the rules of other files', () => {
  const sandbox = createMachine();
  writeFile(join(sandbox.root, 'shop/CLAUDE.md'), LATIN1_JSON);
  writeFile(join(sandbox.root, 'shop/AGENTS.md'), 'Use pnpm.');
  expect(readLoadedRules(sandbox.context(), [join(sandbox.root, 'shop')])).toMatchObject([{ text: 'Use pnpm.' }]);
});

test('an import skips a note in Latin-1, and takes an over-long note through its description', () => {
  const sandbox = createMachine();
  const directory = join(sandbox.root, 'notes');
  writeFile(join(directory, 'latin1.md'), LATIN1_JSON);
  writeFile(join(directory, 'long.md'), `---\ndescription: Deploy through the bastion.\n---\n${'word '.repeat(500)}`);
  const report = importNotes(sandbox.context(), directory, { defaultProject: 'shop' });
  expect(report.skipped).toMatchObject([{ source: expect.stringContaining('latin1.md'), reason: 'not_text' }]);
  expect(report.shortened).toEqual([expect.stringContaining('long.md')]);
  expect(sandbox.listAll()).toMatchObject([{ content: 'Deploy through the bastion.' }]);
});

test('an undecodable quarantine list keeps out its own CCGM project only', () => {
  const sandbox = createMachine();
  const directory = join(sandbox.root, 'learnings');
  for (const project of ['blog', 'shop']) {
    const row = { id: project, timestamp: '2026-12-01T00:00:00Z', type: 'pattern', content: `A rule for ${project}.` };
    writeFile(join(directory, project, 'learnings.jsonl'), JSON.stringify(row));
  }
  writeFile(join(directory, 'blog/.quarantine.jsonl'), LATIN1_JSON);
  importCcgm(sandbox.context(), directory);
  expect(sandbox.listAll()).toMatchObject([{ content: 'A rule for shop.' }]);
});
