import { symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createRuleTimeReader } from '../../lib/audit/rule-times.ts';
import { readInstructionRules } from '../../lib/audit/rules.ts';
import { Exclusion } from '../../lib/projects/exclusion.ts';
import { createRepository } from '../support/git.ts';
import { createSandbox, writeFile } from '../support/sandbox.ts';

function createFixture(files = {}) {
  const sandbox = createSandbox();
  const repository = createRepository(join(sandbox.root, 'shop'));
  for (const [name, text] of Object.entries(files)) writeFile(join(repository.path, name), text);
  const readRules = (cwd = repository.path, excluded = []) =>
    readInstructionRules(sandbox.context(), cwd, new Exclusion(excluded, {}, sandbox.root));
  return { ...repository, sandbox, readRules, readTexts: (...args) => readRules(...args).map(({ text }) => text) };
}

const MARKDOWN = `# Shop

Never:
- force-push
- edit generated files,
  even small ones
  - such as \`dist/\`

Git
---
<!-- A private remark -->
Before pushing, run:

\`\`\`sh
# the whole suite

make validate
\`\`\`

| Task | Command |
|---|---|
| Lint | \`make lint\` |

<!-- dreaming:start -->
- An exported learning. <!-- dreaming:abc -->
<!-- dreaming:end -->

1. Use pnpm.
`;

describe('passages', () => {
  test.each([
    ['LF', MARKDOWN],
    ['a BOM and CRLF', `\ufeff${MARKDOWN.replaceAll('\n', '\r\n')}`],
  ])('a file with %s gives each passage its line, heading and context', (_, markdown) => {
    const rules = createFixture({ 'CLAUDE.md': markdown }).readRules();
    expect(rules.map(({ sources, heading, text }) => `${sources[0].line} ${heading}: ${text}`)).toEqual([
      '3 Shop: Never:',
      '4 Shop: Never: force-push',
      '5 Shop: Never: edit generated files, even small ones',
      '7 Shop: Never: edit generated files, even small ones › such as `dist/`',
      '12 Git: Before pushing, run: `# the whole suite` `make validate`',
      '20 Git: | Task | Command |',
      '22 Git: | Task | Command | | Lint | `make lint` |',
      '28 Git: Use pnpm.',
    ]);
  });

  test('a private key in a code block is redacted', () => {
    const key = `-----BEGIN PRIVATE KEY-----\n${'MIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n'.repeat(3)}-----END PRIVATE KEY-----`;
    const [text] = createFixture({ 'CLAUDE.md': `Sign with:\n\`\`\`\n${key}\n\`\`\`\n` }).readTexts();
    expect(text).toMatch(/^Sign with: `\[REDACTED:\w+\]`$/);
  });
});

describe('files', () => {
  test("imports and rule files count, but not a file outside the checkout or the agent's memory", () => {
    const fixture = createFixture({
      'CLAUDE.md': '@docs/git.md\n\n@../diary.md\n',
      'docs/git.md': 'Never rebase. See @../CLAUDE.md',
      '../diary.md': 'A private note.',
      '.claude/rules/style.md': 'Use tabs.',
    });
    const memoryDirectory = join(fixture.sandbox.agents.claudeProjects, fixture.path.replace(/[^a-zA-Z0-9]/g, '-'));
    writeFile(join(memoryDirectory, 'memory', 'MEMORY.md'), 'The agent wrote this.');
    expect(fixture.readTexts()).toEqual(['Never rebase. See @../CLAUDE.md', 'Use tabs.']);
  });

  test('a file that two agents load through a symlink gives one rule', () => {
    const fixture = createFixture({ 'AGENTS.md': 'Use pnpm.' });
    symlinkSync('AGENTS.md', join(fixture.path, 'CLAUDE.md'));
    const rules = fixture.readRules();
    expect(rules).toHaveLength(1);
    expect(rules[0].sources.map(({ agent }) => agent.id)).toEqual(expect.arrayContaining(['claude', 'codex']));
  });

  test("a package's file is limited to its directory", () => {
    const fixture = createFixture({ 'CLAUDE.md': 'Use pnpm.', 'web/CLAUDE.md': 'Use Vite.' });
    const rules = fixture.readRules(join(fixture.path, 'web'));
    expect(rules.map(({ sources }) => sources[0].directory)).toEqual(['web', '']);
  });

  test('a file in an excluded directory is not read', () => {
    const fixture = createFixture({ 'CLAUDE.md': 'Use pnpm.\n\n@hr/pay.md', 'hr/pay.md': 'Salaries are secret.' });
    expect(fixture.readTexts(fixture.path, [join(fixture.path, 'hr')])).not.toContain('Salaries are secret.');
  });
});

describe('times', () => {
  const JANUARY = '2026-01-01T00:00:00.000Z';
  const MARCH = '2026-03-01T00:00:00.000Z';
  const JUNE = '2026-06-01T00:00:00.000Z';

  function createHistory() {
    const fixture = createFixture();
    for (const [time, text] of [
      [JANUARY, '- Use pnpm.\n'],
      [MARCH, '- Never rebase.\n- Use pnpm.\n'],
    ]) {
      writeFile(join(fixture.path, 'CLAUDE.md'), text);
      fixture.git('add', '.');
      fixture.git('commit', '-m', 'Edit the rules', '--date', time);
    }
    return fixture;
  }

  async function readTimes({ readRules, sandbox }, cwd) {
    const sources = readRules(cwd).map((rule) => rule.sources[0]);
    const paths = sources.map(({ path }) => path);
    return sources.map(await createRuleTimeReader(paths, sandbox.env));
  }

  test("a rule dates from its commit, an uncommitted one from the file's last save, an untracked one from no time", async () => {
    const fixture = createHistory();
    const path = writeFile(join(fixture.path, 'CLAUDE.md'), '- Use tabs.\n- Never rebase.\n- Use pnpm.\n');
    utimesSync(path, new Date(JUNE), new Date(JUNE));
    writeFile(join(fixture.path, 'CLAUDE.local.md'), 'Use fish.');
    expect(await readTimes(fixture)).toEqual([JUNE, MARCH, JANUARY, null]);
  });

  test('a shallow clone cannot tell', async () => {
    const fixture = createHistory();
    const clonePath = join(fixture.sandbox.root, 'clone');
    fixture.git('clone', '--depth=1', `file://${fixture.path}`, clonePath);
    expect(await readTimes(fixture, clonePath)).toEqual([null, null]);
  });
});
