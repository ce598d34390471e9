import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { getAutoMemoryDirectory } from '../../lib/agents/claude/directories.ts';
import { readLoadedRules } from '../../lib/agents/loaded-rules.ts';
import { createSandbox, writeFile } from '../support/sandbox.ts';

function createProject(files) {
  const sandbox = createSandbox();
  const root = join(sandbox.root, 'shop');
  mkdirSync(join(root, '.git'), { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFile(join(root, name), text);
  const readRules = (agentNames, cwd = root) =>
    readLoadedRules(sandbox.context(), [cwd], new Set(agentNames)).map(({ text }) => text);
  return { sandbox, root, readRules };
}

test("a rule counts only if all of the project's agents load it", () => {
  const { readRules } = createProject({ 'CLAUDE.md': '- Shared.\n- Claude.', 'AGENTS.md': '- Shared.\n- Codex.' });
  expect(readRules(['claude-code'])).toEqual(['Shared.', 'Claude.']);
  expect(readRules(['codex'])).toEqual(['Shared.', 'Codex.']);
  expect(readRules(['claude-code', 'codex'])).toEqual(['Shared.']);
});

test('Claude Code loads no comment, conditional rule, memory topic file or memory line past the limit', () => {
  const { sandbox, root, readRules } = createProject({
    'CLAUDE.md': 'Visible.\n\n<!--\nCommented out.\n-->\n',
    '.claude/rules/all.md': 'Unconditional.',
    '.claude/rules/db.md': '---\npaths: db/**\n---\nConditional.',
    '.claude/rules/sql.md': '---\npaths: **/*.sql\n---\nUnquoted glob.',
  });
  const memoryDirectory = getAutoMemoryDirectory(sandbox.context(), root);
  writeFile(join(memoryDirectory, 'MEMORY.md'), `Index.${'\n'.repeat(200)}Line 201.`);
  writeFile(join(memoryDirectory, 'topic.md'), 'Topic.');
  expect(readRules(['claude-code'])).toEqual(['Visible.', 'Unconditional.', 'Index.']);
});

test("a project's AGENTS.md files share Codex's configurable size limit", () => {
  const { sandbox, root, readRules } = createProject({
    'AGENTS.md': `Root.${'\n'.repeat(32 * 1024 - 12)}`,
    'api/AGENTS.md': 'First.\n\nSecond.',
  });
  expect(readRules(['codex'], join(root, 'api'))).toEqual(['Root.', 'First.']);
  writeFile(join(sandbox.agents.codex, 'config.toml'), 'project_doc_max_bytes = 65_536 # doubled\n[features]\n');
  expect(readRules(['codex'], join(root, 'api'))).toEqual(['Root.', 'First.', 'Second.']);
});
