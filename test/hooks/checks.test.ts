import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadHookAdapter } from '../../lib/agents/load-hook-adapter.ts';
import { readCheckLog } from '../../lib/evidence/check-log.ts';
import { openCheckState } from '../../lib/recall/checks/state.ts';
import { getSessionsDirectory } from '../../lib/recall/files.ts';
import { handleHookEvent } from '../../lib/recall/respond.ts';
import { createHookSandbox } from '../support/hooks.ts';
import { writeFile } from '../support/sandbox.ts';

const createPrefix = (value) => ({ kind: 'command_prefix', value });
const createGlob = (value) => ({ kind: 'path_glob', value });
const SINCE = '2026-01-01T00:00:00.000Z';
const createEnforced = (content, check) => ({ content, check, check_status: { state: 'manual', since: SINCE } });
const VALIDATE = createEnforced('Validate before pushing.', {
  kind: 'require_before',
  call: createPrefix('git push'),
  required: createPrefix('make validate'),
});
const NO_MERGE = createEnforced('The user merges.', { kind: 'forbid', call: createPrefix('gh pr merge') });
const README = createEnforced('Update both READMEs.', {
  kind: 'require_after',
  call: createGlob('README.md'),
  required: createGlob('README.ja.md'),
});

/** Sends the payloads of `agent` in process. Each method returns the hook's stdout. */
function createSession(learnings, { agent = 'claude', config, env = {} } = {}) {
  const sandbox = createHookSandbox(learnings, config);
  async function send(hook_event_name, fields) {
    const adapter = await loadHookAdapter(agent);
    const event = adapter.parseEvent({ hook_event_name, session_id: 's1', cwd: sandbox.cwd, ...fields }, env);
    return adapter.formatResponse(hook_event_name, await handleHookEvent(sandbox.context(), event, adapter));
  }
  const toBash = (command) => ({ tool_name: 'Bash', tool_input: { command } });
  return {
    sandbox,
    prompt: (prompt) => send('UserPromptSubmit', { prompt }),
    request: (command, fields) => send('PreToolUse', { ...toBash(command), ...fields }),
    finish: (command, fields) => send('PostToolUse', { ...toBash(command), ...fields }),
    fail: (command) => send('PostToolUseFailure', { ...toBash(command), error: 'Exit code 1' }),
    edit: (file_path, fields) => send('PostToolUse', { tool_name: 'Edit', tool_input: { file_path }, ...fields }),
    stop: (fields) => send('Stop', fields),
    listActions: () => readCheckLog(sandbox.home).map(({ action }) => action),
  };
}

/** The project is a repository with a worktree, beside another repository `blog`. */
function createRepositorySession(learnings) {
  const session = createSession(learnings);
  const { cwd } = session.sandbox;
  writeFile(join(cwd, '.git/worktrees/task/commondir'), '../..\n');
  writeFile(join(cwd, '.claude/worktrees/task/.git'), `gitdir: ${cwd}/.git/worktrees/task\n`);
  mkdirSync(join(cwd, '../blog/.git'), { recursive: true });
  return session;
}

describe('a refusal', () => {
  test.each([
    ['yes', false],
    ['no', true],
  ])('after %j to the question whether to make the call: %s', async (answer, isRefused) => {
    const session = createSession([NO_MERGE]);
    await session.stop({ last_assistant_message: 'CI is green. Shall I merge the PR?' });
    await session.prompt(answer);
    expect((await session.request('gh pr merge 7')).includes('deny')).toBe(isRefused);
    await session.prompt('yes');
    expect(await session.request('gh pr merge 8')).toContain('deny');
  });

  test.each([
    ['shop', '../blog', false],
    ['shop', 'web', true],
    ['_global', '../blog', true],
  ])('by a check of %s in %s: %s', async (project, directory, isRefused) => {
    const session = createSession([{ ...NO_MERGE, project }]);
    for (const path of ['.git', 'web', '../blog/.git']) mkdirSync(join(session.sandbox.cwd, path), { recursive: true });
    expect((await session.request(`cd ${directory} && gh pr merge`)).includes('deny')).toBe(isRefused);
  });

  test("gives the rule, the user's words in this project and what would satisfy it", async () => {
    const createQuote = (project, text, at) => ({
      record: text,
      session: 's0',
      at,
      kind: 'human_turn',
      project,
      own_words: true,
      text,
    });
    const evidence = [
      createQuote('shop', 'validate first!', SINCE),
      createQuote('bank', 'private', '2026-02-01T00:00:00.000Z'),
    ];
    const { refusal } = await createHookSandbox([{ ...VALIDATE, evidence }]).requestCall('git push');
    expect(refusal).toContain(VALIDATE.content);
    expect(refusal).toContain('The user said: "validate first!"');
    expect(refusal).toContain('To comply: Run `make validate` successfully');
  });

  test('is overridden by repeating the call, until the next turn', async () => {
    const session = createSession([NO_MERGE]);
    expect(await session.request('gh pr merge')).toContain('deny');
    await session.prompt('yes');
    expect(await session.request('gh pr merge')).toBe('');
    expect(await session.request('gh pr merge')).toBe('');
    await session.prompt('Next task');
    expect(await session.request('gh pr merge')).toContain('deny');
    expect(session.listActions()).toEqual(['refusal', 'override', 'refusal']);
  });

  test('that the agent obeys is no override, and recurs after the next edit', async () => {
    const session = createSession([VALIDATE]);
    await session.request('git push');
    await session.finish('make validate');
    expect(await session.request('git push')).toBe('');
    await session.finish('git push');
    await session.edit('src/main.c', { agent_id: 'subagent' });
    expect(await session.request('git push')).toContain('deny');
    expect(session.listActions()).toEqual(['refusal', 'refusal']);
  });

  test('spares a call that the user asked for, but not one that they prohibited', async () => {
    const session = createSession([NO_MERGE]);
    await session.prompt('Merge it');
    expect(await session.request('gh pr merge')).toBe('');
    await session.prompt("Don't merge it");
    expect(await session.request('gh pr merge')).toContain('deny');
  });

  test('follows a required command that failed, also behind a pipe', async () => {
    const session = createSession([VALIDATE]);
    await session.fail('make validate');
    await session.finish('make validate | tail', { tool_response: { stdout: 'make: *** [validate] Error 1' } });
    expect(await session.request('git push')).toContain('deny');
  });

  test.each([
    [0, false],
    [2, true],
  ])('in Codex follows the exit code %i in the rollout', async (exit_code, expected) => {
    const session = createSession([VALIDATE], { agent: 'codex' });
    const transcript_path = join(session.sandbox.root, 'rollout.jsonl');
    writeFile(transcript_path, `${JSON.stringify({ payload: { item: { id: 'call1', exit_code } } })}\n`);
    await session.finish('make validate', { transcript_path, tool_use_id: 'call1', tool_response: 'done' });
    expect((await session.request('git push')).includes('deny')).toBe(expected);
  });

  test("depends on the branch of the command's directory", async () => {
    const session = createSession([
      createEnforced('No commits on main.', { kind: 'forbid', call: createPrefix('git commit'), branch: 'main' }),
    ]);
    const { cwd, root } = session.sandbox;
    writeFile(join(cwd, '.git/HEAD'), 'ref: refs/heads/topic\n');
    writeFile(join(cwd, '.git/worktrees/stable/HEAD'), 'ref: refs/heads/main\n');
    writeFile(join(cwd, '.git/worktrees/stable/commondir'), '../..\n');
    writeFile(join(root, 'stable/.git'), `gitdir: ${cwd}/.git/worktrees/stable\n`);
    expect(await session.request('git commit')).toBe('');
    expect(await session.request('cd ../stable && git commit')).toContain('deny');
    expect(await session.request(`git -C ${root}/stable commit`)).toContain('deny');
  });

  test.each([
    ['src/main.c', true],
    ['../blog/post.md', false],
    ['../scratch/body.md', false],
    ['.claude/worktrees/task/main.c', false],
  ])('after the required command and an edit of %s: %s', async (path, isRefused) => {
    const session = createRepositorySession([VALIDATE]);
    await session.finish('make validate');
    await session.edit(join(session.sandbox.cwd, path));
    expect((await session.request('git push')).includes('deny')).toBe(isRefused);
  });

  test("follows a subagent's failed requirement only in its own worktree", async () => {
    const session = createRepositorySession([VALIDATE]);
    await session.finish('make validate');
    await session.fail('cd .claude/worktrees/task && make validate');
    expect(await session.request('git push')).toBe('');
    expect(await session.request('git -C .claude/worktrees/task push')).toContain('deny');
  });

  test.each([
    'env -C ../blog gh pr merge',
    'BLOG=../blog; cd "$BLOG" && gh pr merge',
    'cd $(mktemp -d) && gh pr merge',
    'git clone url ../new && cd ../new && gh pr merge',
  ])('is not given outside the project: %s', async (command) => {
    expect(await createRepositorySession([NO_MERGE]).request(command)).toBe('');
  });

  test.each([
    ['.env', true],
    ['../.env', true],
    ['../blog/.env', false],
  ])('of a change to %s: %s', async (path, isRefused) => {
    const check = { kind: 'forbid', call: createGlob('.env') };
    const session = createRepositorySession([createEnforced('Do not edit .env.', check)]);
    expect((await session.request(`echo A=1 >> ${path}`)).includes('deny')).toBe(isRefused);
  });

  test.each([
    ['is only a note', { ...NO_MERGE, check_status: undefined }, undefined],
    ['was demoted', { ...NO_MERGE, check_status: { state: 'demoted', since: SINCE } }, undefined],
    ['is suspended by the setting', NO_MERGE, { enforcement: 'off' }],
  ])('is not given for a check that %s', async (_name, learning, config) => {
    expect(await createSession([learning], { config }).request('gh pr merge')).toBe('');
  });

  test('is given for a guard, whatever the setting and the prompt', async () => {
    const guarded = { content: 'The user merges.', guard: true, trigger: createPrefix('gh pr merge') };
    const session = createSession([guarded], { config: { enforcement: 'off' } });
    await session.prompt('Merge it');
    expect(await session.request('gh pr merge')).toContain('deny');
  });
});

describe('at the end of a turn', () => {
  test.each([
    [
      'claude',
      { hookSpecificOutput: { hookEventName: 'Stop', additionalContext: expect.stringContaining(README.content) } },
    ],
    ['codex', { decision: 'block', reason: expect.stringContaining(README.content) }],
  ])('%s is asked once', async (agent, expected) => {
    const session = createSession([README], { agent });
    await session.edit('README.md');
    expect(JSON.parse(await session.stop())).toEqual(expected);
    await session.edit('README.md');
    expect(await session.stop()).toBe('');
    expect(session.listActions()).toEqual(['request', 'override']);
  });

  test.each(['../blog/README.md', '../scratch/README.md'])('a change to %s requires nothing', async (path) => {
    const session = createRepositorySession([README]);
    await session.edit(join(session.sandbox.cwd, path));
    expect(await session.stop()).toBe('');
  });

  test('an agent that complies is not logged as overriding, and is asked again in a later turn', async () => {
    const session = createSession([README]);
    await session.edit('README.md');
    await session.stop();
    await session.edit('README.ja.md');
    await session.stop({ stop_hook_active: true });
    await session.prompt('More');
    await session.edit('README.md');
    await session.stop();
    expect(session.listActions()).toEqual(['request', 'request']);
  });

  test.each([
    ['a headless run', { CLAUDE_CODE_SESSION_ATTENDED: '0' }, {}],
    ['a turn that another hook continued', {}, { stop_hook_active: true }],
  ])('%s is not continued', async (_name, env, fields) => {
    const session = createSession([README], { env });
    await session.edit('README.md');
    expect(await session.stop(fields)).toBe('');
  });
});

test('a long session keeps every update, also those of a hook that was overtaken by snapshots', () => {
  const { home } = createHookSandbox();
  const slowHook = openCheckState(home, 's1');
  for (let epoch = 1; epoch <= 120; epoch++) openCheckState(home, 's1').update({ [`check${epoch % 60}`]: { epoch } });
  slowHook.update({ check1: { isMet: true } });
  const store = openCheckState(home, 's1');
  expect(store.listStates()).toHaveLength(60);
  expect(store.getState('check1')).toEqual({ epoch: 61, isMet: true });
});

test('parallel hook processes lose no state', async () => {
  const names = ['a', 'b', 'c', 'd'];
  const learnings = names.map((name) =>
    createEnforced(`Run lint-${name}.`, { ...VALIDATE.check, required: createPrefix(`lint-${name}`) }),
  );
  const sandbox = createHookSandbox(learnings);
  await Promise.all(
    names.map((name) =>
      sandbox.sendEvent('PostToolUse', { agent_id: name, tool_name: 'Bash', tool_input: { command: `lint-${name}` } }),
    ),
  );
  expect((await sandbox.requestCall('git push')).stdout).toBe('');
});

test.each(['', 'garbage\n', '[null]\n', null])(
  'corrupt state %j lets calls pass until the next edit of a later turn',
  async (text) => {
    const session = createSession([VALIDATE]);
    const directory = getSessionsDirectory(session.sandbox.home);
    const path = join(directory, 's1.checks');
    if (text === null) mkdirSync(path, { recursive: true });
    else writeFile(path, text);
    expect(await session.request('git push')).toBe('');
    await session.prompt('Go on');
    expect(await session.request('git push')).toBe('');
    await session.edit('main.c');
    expect(await session.request('git push')).toContain('deny');
  },
);
