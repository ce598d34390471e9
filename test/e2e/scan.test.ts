import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { getTimeAfterDays, createSandbox, readDirectoryFiles } from '../support/sandbox.ts';
import { createClaudeSession, createCodexSession } from '../support/transcripts.ts';

const ERROR_OUTPUT = 'error: unknown flag: --short';

function createSandboxWithHistory(prompt = 'Never edit the generated client by hand.') {
  const sandbox = createSandbox();
  const sessions = [0, 1, 5].map((day) => {
    const session = createClaudeSession({ at: getTimeAfterDays(day - 9.7) });
    session.user(prompt).fail('kubectl version --short', ERROR_OUTPUT).bash('kubectl version').save(sandbox);
    return session;
  });
  return { sandbox, sessions };
}

it('shows repeated mistakes and repeated prompts from both agents, and writes nothing', async () => {
  const { sandbox } = createSandboxWithHistory();
  createCodexSession().fail('kubectl version --short', ERROR_OUTPUT).save(sandbox);
  const originalFiles = readDirectoryFiles(sandbox.root);
  const originalEntries = readdirSync(sandbox.root);
  const { stdout } = await sandbox.dream('scan');
  expect(stdout).toMatch(
    /kubectl version --short\n +4 sessions · 4 days · 4 wasted calls\n +✗ unknown flag: --short\n +✓ kubectl version\n/,
  );
  expect(stdout).toContain('3 sessions  Never edit the generated client by hand.');
  expect(stdout).toContain('dream setup');
  expect((await sandbox.dream('backtest')).stdout).toContain('2  warned of before a call that failed');
  expect(readDirectoryFiles(sandbox.root)).toEqual(originalFiles);
  expect(readdirSync(sandbox.root)).toEqual(originalEntries);
});

it('shows broken lint rules, unknown skills and refused calls', async () => {
  const sandbox = createSandbox();
  for (const day of [0, 1, 2]) {
    const session = createClaudeSession({ at: getTimeAfterDays(day - 9.7) }).user(`Fix total ${day}`);
    session.edit('/src/cart.go').bash('make lint | tail', 'cart.go:4:2: result is not checked (errcheck)');
    session.edit('/src/cart.go').bash('make lint');
    session
      .call('Skill', { skill: 'ship' })
      .result('<tool_use_error>Unknown skill: ship</tool_use_error>', { error: true });
    session.refuse('npm install', 'use pnpm instead').save(sandbox);
  }
  const { stdout } = await sandbox.dream('scan');
  expect(stdout).toContain('→ Handle every returned error.');
  expect(stdout).toContain('✗ Unknown skill: ship');
  expect(stdout).toContain('→ use pnpm instead');
});

it('backtest reads --projects-root, and each warning identifies its tool call and learning', async () => {
  const { sandbox, sessions } = createSandboxWithHistory();
  sandbox.env.CLAUDE_CONFIG_DIR = join(sandbox.root, 'elsewhere');
  const { warnings, learnings } = await sandbox.json('backtest', '--projects-root', sandbox.agents.claudeProjects);
  expect(warnings).toMatchObject([{ tool_use_id: sessions[2].calls[0], learning: learnings[0].id }]);
});

it('escapes user text, wraps at 80 columns, and prints no color to a pipe', async () => {
  const { sandbox } = createSandboxWithHistory(
    `Keep the \u001b]0;title\u0007 header ${'very '.repeat(30)}short and plain`,
  );
  const { stdout } = await sandbox.dream('scan');
  expect(stdout).toContain('\\u{1b}]0;title');
  expect(stdout).not.toContain('\u001b');
  expect(Math.max(...stdout.split('\n').map((line) => line.length))).toBeLessThan(80);
});

it.each(['scan', 'backtest'])(
  '%s lists the searched directories when there are no transcripts, and rejects a missing directory',
  async (command) => {
    const sandbox = createSandbox();
    const emptyResult = await sandbox.dream(command);
    expect(emptyResult).toMatchObject({ exitCode: 0, stdout: expect.stringContaining(sandbox.agents.claudeProjects) });
    const invalidResult = await sandbox.dream(command, '--projects-root', 'nowhere');
    expect(invalidResult).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('nowhere is not a directory') });
  },
);
