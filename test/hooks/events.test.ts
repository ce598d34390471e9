import { describe, expect, test } from 'vitest';
import { handleHookEvent } from '../../lib/recall/respond.ts';
import { readDeliveries } from '../../lib/evidence/deliveries.ts';
import { createHookSandbox } from '../support/hooks.ts';

const PNPM = { content: 'Use pnpm install.', trigger: { kind: 'command_prefix', value: 'npm install' } };
const DEPLOY = { content: 'Tag the commit first.', trigger: { kind: 'phrase_set', value: ['deploy', 'リリース'] } };
const PYTEST = {
  content: 'Run uv run pytest.',
  trigger: { kind: 'command_prefix', value: 'pytest' },
  mistake: { kind: 'regex', value: 'pytest: command not found' },
};
const MIGRATIONS = { content: 'Never edit a migration.', trigger: { kind: 'path_glob', value: 'migrations/*.sql' } };

describe('a prompt', () => {
  test('delivers a learning with a phrase trigger once; one with a command trigger is delivered at session start', async () => {
    const sandbox = createHookSandbox([PNPM, DEPLOY]);
    const { context } = await sandbox.startSession();
    expect(context).toContain(PNPM.content);
    expect(context).not.toContain(DEPLOY.content);
    expect((await sandbox.submitPrompt('fix the login page, then run npm install')).stdout).toBe('');
    expect((await sandbox.submitPrompt('<task-notification>deploy</task-notification>')).stdout).toBe('');
    expect((await sandbox.submitPrompt('今日リリースして')).context).toContain(DEPLOY.content);
    expect((await sandbox.submitPrompt('Deploy it')).stdout).toBe('');
  });

  test('delivers a learning with matching keywords that max_results excluded at session start', async () => {
    const sandbox = createHookSandbox(['Invoices are rounded half to even in the billing module.', 'Use tabs.'], {
      max_results: 0,
    });
    expect((await sandbox.startSession()).stdout).toBe('');
    expect((await sandbox.submitPrompt('rename the module')).stdout).toBe('');
    const { context } = await sandbox.submitPrompt('Why is the rounding of this invoice wrong?');
    expect(context).toContain('half to even');
    expect(context).not.toContain('tabs');
  });

  test('in parallel hooks delivers once and logs complete rows', async () => {
    const sandbox = createHookSandbox([DEPLOY]);
    const sessions = ['a', 'a', 'a', 'a', 'b', 'b', 'b', 'b'];
    const responses = await Promise.all(sessions.map((session_id) => sandbox.submitPrompt('deploy', { session_id })));
    expect(responses.filter(({ context }) => context)).toHaveLength(2);
    expect(new Set(readDeliveries(sandbox.home).map(({ session }) => session))).toEqual(new Set(['a', 'b']));
  });
});

describe('a failure', () => {
  test('delivers its fix once, even if it was delivered at session start', async () => {
    const sandbox = createHookSandbox([PYTEST]);
    await sandbox.startSession();
    expect((await sandbox.reportFailure('pytest -q', 'Exit code 1\n2 failed')).stdout).toBe('');
    const error = 'Exit code 127\nbash: pytest: command not found';
    expect((await sandbox.reportFailure('pytest -q', error, { is_interrupt: true })).stdout).toBe('');
    expect((await sandbox.reportFailure('pytest -q', error)).context).toContain(PYTEST.content);
    expect((await sandbox.reportFailure('pytest -q', error)).stdout).toBe('');
  });

  test("is detected in Codex's output, which has no exit status", async () => {
    const sandbox = createHookSandbox([PYTEST, PNPM]);
    await sandbox.startSession({ agent: 'codex' });
    const reportResult = (command, tool_response) =>
      sandbox.sendEvent('PostToolUse', { agent: 'codex', tool_name: 'Bash', tool_input: { command }, tool_response });
    expect((await reportResult('npm install', 'added 3 packages')).stdout).toBe('');
    expect((await reportResult('pytest', '3 passed')).stdout).toBe('');
    expect((await reportResult('pytest', 'bash: pytest: command not found')).context).toContain(PYTEST.content);
  });

  test("is detected in Claude Code's output only if the command may have masked its status", async () => {
    const sandbox = createHookSandbox([PYTEST]);
    await sandbox.startSession();
    const reportSuccess = (command, stdout) =>
      sandbox.sendEvent('PostToolUse', { tool_name: 'Bash', tool_input: { command }, tool_response: { stdout } });
    expect((await reportSuccess('cd logs && cat old.log 2>&1', 'pytest: command not found')).stdout).toBe('');
    expect((await reportSuccess('pytest | tail', '3 passed')).stdout).toBe('');
    expect((await reportSuccess('pytest 2>&1 | tail', 'pytest: command not found')).context).toContain(PYTEST.content);
  });

  test('delivers its fix even if another learning has a pattern that does not compile', async () => {
    const sandbox = createHookSandbox([
      { content: 'Broken.', trigger: { kind: 'regex', value: 'pytest(?=x)|pytest' } },
      PYTEST,
    ]);
    expect((await sandbox.reportFailure('pytest', 'pytest: command not found')).context).toContain(PYTEST.content);
  });
});

describe('the guard', () => {
  test('refuses a call once, and the same call then passes without being approved', async () => {
    const sandbox = createHookSandbox([{ ...PNPM, guard: true }, PYTEST]);
    expect((await sandbox.requestCall('pytest')).stdout).toBe('');
    expect((await sandbox.requestCall('echo "npm install"')).stdout).toBe('');
    const { stdout, refusal } = await sandbox.requestCall('cd web && npm install');
    expect(JSON.parse(stdout).hookSpecificOutput).toEqual({
      hookEventName: 'PreToolUse',
      permissionDecision: 'deny',
      permissionDecisionReason: refusal,
    });
    expect(refusal).toContain(PNPM.content);
    const fieldsWithDescription = { tool_input: { command: 'cd web && npm install', description: 'again' } };
    expect((await sandbox.requestCall('', fieldsWithDescription)).stdout).toBe('');
    expect(readDeliveries(sandbox.home)).toMatchObject([{ event: 'PreToolUse' }]);
  });

  test('refuses at most three calls per learning and session', async () => {
    const sandbox = createHookSandbox([PNPM], { guard: true });
    const refusalFlags = [];
    for (const name of ['a', 'b', 'c', 'd'])
      refusalFlags.push((await sandbox.requestCall(`npm install ${name}`)).refusal !== '');
    expect(refusalFlags).toEqual([true, true, true, false]);
  });

  test('applies a changed setting immediately, and matches the paths of edits and patches', async () => {
    const sandbox = createHookSandbox([MIGRATIONS]);
    const editFields = { tool_name: 'Edit', tool_input: { file_path: `${sandbox.cwd}/migrations/1.sql` } };
    expect((await sandbox.sendEvent('PreToolUse', editFields)).stdout).toBe('');
    sandbox.configure({ guard: true });
    expect((await sandbox.sendEvent('PreToolUse', editFields)).refusal).toContain(MIGRATIONS.content);
    const createPatchFields = (path) => ({
      agent: 'codex',
      tool_name: 'apply_patch',
      tool_input: { command: `*** Begin Patch\n*** Update File: ${path}\n+see migrations/3.sql\n*** End Patch` },
    });
    expect((await sandbox.sendEvent('PreToolUse', createPatchFields('README.md'))).stdout).toBe('');
    expect((await sandbox.sendEvent('PreToolUse', createPatchFields('migrations/2.sql'))).refusal).toContain(
      MIGRATIONS.content,
    );
  });
});

test('a prompt in a cleared context gets the learnings of a start and its own matches', async () => {
  const sandbox = createHookSandbox([
    'Use pnpm, not npm.',
    { content: 'Deploys need a ticket.', trigger: { kind: 'phrase_set', value: ['deploy'] } },
  ]);
  await sandbox.startSession();
  const event = { kind: 'prompt', text: 'deploy it', isContextCleared: true, session: 's1', cwd: sandbox.cwd };
  const { context } = await handleHookEvent(sandbox.context(), event, { readInstructions: () => [] });
  expect(context).toContain('Use pnpm, not npm.');
  expect(context).toContain('Deploys need a ticket.');
});
