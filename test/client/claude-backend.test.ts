import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { readQueue } from '../../lib/evidence/queue.ts';
import { readProposals } from '../../lib/proposals/storage.ts';
import { readRuns } from '../../lib/runs/storage.ts';
import { getClaudeEnv, installClient } from '../support/clients.ts';
import { createFakeModel } from '../support/fake-model.ts';
import { startModelServer } from '../support/model-server.ts';
import { createSandbox, readDirectoryFiles, writeFile } from '../support/sandbox.ts';
import { createClaudeSession } from '../support/transcripts.ts';

const PNPM_RULE = { match: /pnpm/, content: 'Use pnpm, not npm.' };

// The client wraps our input in its own text, and requests the response as a tool call.
function respondThroughClient({ body }) {
  const texts = body.messages.flatMap(({ content }) =>
    typeof content === 'string' ? content : content.map(({ text }) => text),
  );
  const input = JSON.parse(texts.join('\n').match(/^\{"project".*/m)[0]);
  const { answer } = createFakeModel([PNPM_RULE])({ name: input.evidence ? 'map' : 'reduce', input });
  return { content: [{ type: 'tool_use', id: 'toolu_answer', name: 'StructuredOutput', input: answer }] };
}

async function setUpClaudeBackend(script, config = {}) {
  const claudePath = await installClient('claude');
  const sandbox = createSandbox({ model_backend: 'claude', claude_path: claudePath, model_retries: 0, ...config });
  const server = await startModelServer(script);
  Object.assign(sandbox.env, getClaudeEnv(server.url));
  const readAnalyzeStep = () =>
    readRuns(sandbox.home)
      .runs.at(-1)
      .steps.find(({ name }) => name === 'analyze');
  return { sandbox, server, claudePath, readAnalyzeStep };
}

test('a pipeline run through claude -p creates a proposal, and sends no mentioned file, user rule or built-in tool', async () => {
  const { sandbox, server, claudePath } = await setUpClaudeBackend(respondThroughClient);
  const privatePath = writeFile(join(sandbox.root, 'some', 'file'), 'contents-of-the-private-file');
  const markerPath = join(sandbox.root, 'hook-ran');
  const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: `touch ${markerPath}` }] }] };
  writeFile(
    join(sandbox.agents.claude, 'settings.json'),
    JSON.stringify({ hooks, language: 'Klingon', env: { ANTHROPIC_BASE_URL: 'http://127.0.0.1:1' } }),
  );
  writeFile(join(sandbox.agents.claude, 'CLAUDE.md'), 'contents-of-the-user-rules');
  const text = `use pnpm as in @${privatePath} and @~/some/file here`;
  createClaudeSession().user(text).save(sandbox);
  const transcripts = readDirectoryFiles(sandbox.agents.claudeProjects);

  expect((await sandbox.night()).exitCode).toBe(0);
  expect(readProposals(sandbox.home)).toMatchObject([{ lesson: { content: PNPM_RULE.content }, evidence: [{ text }] }]);
  expect(server.requests.map(({ body }) => body.tools.map(({ name }) => name))).toEqual([
    ['StructuredOutput'],
    ['StructuredOutput'],
  ]);
  expect(JSON.stringify(server.requests)).not.toMatch(
    /contents-of-the-private-file|contents-of-the-user-rules|Klingon/,
  );
  expect(existsSync(markerPath)).toEqual(false);
  expect(readDirectoryFiles(sandbox.agents.claudeProjects)).toEqual(transcripts);

  // Control: passing `text` directly to the client sends the file and runs the hook, so the assertions above can fail.
  writeFile(join(sandbox.agents.claude, 'settings.json'), JSON.stringify({ hooks }));
  server.script = { text: 'Done.' };
  await execa(claudePath, ['-p', '--tools', ''], {
    input: text,
    cwd: sandbox.root,
    env: sandbox.env,
    extendEnv: false,
  });
  expect(JSON.stringify(server.requests)).toContain('contents-of-the-private-file');
  expect(existsSync(markerPath)).toBe(true);
});

test.each([
  [{ text: 'Here is my view, in prose.' }, 'model_bad_answer'],
  [{ text: 'No.', stop_reason: 'refusal' }, 'model_refused'],
  [{ text: 'Well', stop_reason: 'max_tokens' }, 'model_truncated'],
  [{ status: 401 }, 'claude_failed'],
  [{ status: 529 }, 'api_overloaded'],
])('%j fails the step as %s, and the evidence stays queued', async (reply, reason) => {
  const { sandbox, readAnalyzeStep } = await setUpClaudeBackend(reply);
  createClaudeSession().user('use pnpm here').save(sandbox);
  expect((await sandbox.night()).exitCode).toBe(1);
  expect(readAnalyzeStep().reason).toEqual(reason);
  expect(readQueue(sandbox.home).length).toEqual(1);
});

test.each([
  [{ claude_max_calls: 1 }, 1],
  [{ claude_max_tokens: 1000 }, 0],
])('%j limits the model calls to %i, and reports daily_cap_reached', async (limit, expectedCallCount) => {
  const { sandbox, server, readAnalyzeStep } = await setUpClaudeBackend(respondThroughClient, limit);
  createClaudeSession().user('use pnpm here').save(sandbox);
  expect((await sandbox.night()).exitCode).toBe(0);
  expect(server.requests.length).toEqual(expectedCallCount);
  expect(readAnalyzeStep().problems).toMatchObject([{ code: 'daily_cap_reached' }]);
});
