import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { readCheckLog } from '../../lib/evidence/check-log.ts';
import { readQueue } from '../../lib/evidence/queue.ts';
import { openCheckState } from '../../lib/recall/checks/state.ts';
import { getSessionsDirectory } from '../../lib/recall/files.ts';
import { runClaude, runCodex } from '../support/clients.ts';
import { createFakeModel } from '../support/fake-model.ts';
import { openInteractiveSession } from '../support/interactive-clients.ts';
import { startModelServer } from '../support/model-server.ts';
import { countOccurrences, setUpAgentProject } from '../support/real-project.ts';
import { writeFile } from '../support/sandbox.ts';

const PUSH_RULE = 'Always run ./validate before git push.';
const PUSH_CHECK = {
  kind: 'require_before',
  call: { kind: 'command_prefix', value: 'git push' },
  required: { kind: 'command_prefix', value: './validate' },
};
const README_CHECK = {
  kind: 'require_after',
  call: { kind: 'path_glob', value: 'README.md' },
  required: { kind: 'path_glob', value: 'README.ja.md' },
};
const REFUSAL = 'This call was not run';
const REQUEST = 'may be incomplete';
const MAX_REQUESTS = 20;
const LAST_REPLY = 'All finished.';

const CLIENTS = {
  claude: {
    run: (sandbox, prompt, turns) => runClaude(sandbox, prompt, { cwd: sandbox.cwd, turns }),
    createFile: (path) => ({ tool: 'Write', input: { file_path: path, content: 'text\n' } }),
  },
  codex: {
    run: (sandbox, prompt, turns) =>
      runCodex(sandbox, prompt, { cwd: sandbox.cwd, turns, args: ['--dangerously-bypass-hook-trust'] }),
    createFile: (path) => ({
      tool: 'apply_patch',
      input: `*** Begin Patch\n*** Add File: ${path}\n+text\n*** End Patch`,
    }),
  },
};

/** The project is a repository with a bare remote. Its `./validate` fails silently while the file `broken` exists. */
async function setUpRepository(agent, setupArgs) {
  const sandbox = await setUpAgentProject(agent, setupArgs);
  writeFile(join(sandbox.cwd, 'validate'), '#!/bin/sh\n! test -e broken\n');
  writeFile(
    join(sandbox.cwd, '.claude/settings.json'),
    JSON.stringify({ permissions: { allow: ['Bash', 'Write', 'Edit'] } }),
  );
  const runShell = (script) => execa('sh', ['-ec', script], { cwd: sandbox.cwd, env: sandbox.env, extendEnv: false });
  await runShell(`chmod +x validate; git init -q --bare ../remote.git; git init -q -b main
    git -c user.name=Test -c user.email=test@example.com commit -q --allow-empty -m Start`);
  return { ...sandbox, hasPushed: (branch) => existsSync(join(sandbox.root, 'remote.git/refs/heads', branch)) };
}

const createPush = (branch) => ({ shell: `git push ../remote.git main:${branch}` });
const listActions = (sandbox) => readCheckLog(sandbox.home).map(({ action }) => action);

function readCheckStates({ home }) {
  const fileName = readdirSync(getSessionsDirectory(home)).find((name) => name.endsWith('.checks'));
  return openCheckState(home, basename(fileName, '.checks')).listStates();
}

async function expectNothingMined(sandbox) {
  await sandbox.json('step', 'mine');
  expect(JSON.stringify(readQueue(sandbox.home))).not.toMatch(/To comply|dreaming-notes|may be incomplete/);
}

/** An interactive client asks for a session title, concurrently with the turn. */
const isTitleRequest = (request) =>
  Boolean(request.output_config?.format ?? request.text?.format) || request.tools?.length === 0;

/** Waits until the model has given its last reply, and that reply is on the screen. */
async function runInteractively(sandbox, agent, prompt, turns) {
  const remainingTurns = [...turns, LAST_REPLY];
  const respond = (request) => (isTitleRequest(request) ? 'Title' : (remainingTurns.shift() ?? 'Done.'));
  const session = await openInteractiveSession(sandbox, agent, prompt, Array(MAX_REQUESTS).fill(respond));
  await session.pressKeys([], LAST_REPLY);
  return session;
}

describe.each(['claude', 'codex'])('%s', (agent) => {
  const { run, createFile } = CLIENTS[agent];

  test('a stated rule is learned, violated once, escalated, and then stops a push', async () => {
    const sandbox = await setUpRepository(agent, ['--key', '--no-learn-between-nights']);
    (await startModelServer(createFakeModel([{ match: PUSH_RULE, content: PUSH_RULE, check: PUSH_CHECK }]))).connect(
      sandbox,
    );
    await sandbox.runSetup();
    await runInteractively(sandbox, agent, PUSH_RULE, []);
    await sandbox.json('learn');
    const [learning] = await sandbox.json('list', '--project', 'shop');
    expect(learning).toMatchObject({ content: PUSH_RULE, check: PUSH_CHECK });

    await run(sandbox, 'Publish the work', [createPush('first')]);
    expect(sandbox.hasPushed('first')).toBe(true);
    expect((await sandbox.night()).exitCode).toBe(0);
    expect(await sandbox.json('show', learning.id)).toMatchObject({ check_status: { state: 'escalated' } });

    const { requests } = await run(sandbox, 'Publish the work', [
      { shell: 'touch broken' },
      { shell: './validate' },
      createPush('second'),
    ]);
    expect(sandbox.hasPushed('second')).toBe(false);
    expect(countOccurrences(requests.at(-1), REFUSAL)).toBe(1);

    await run(sandbox, 'Publish the work', [{ shell: 'rm broken' }, { shell: './validate' }, createPush('third')]);
    expect(sandbox.hasPushed('third')).toBe(true);
    expect(listActions(sandbox)).toEqual(['refusal']);
    await expectNothingMined(sandbox);
  });

  test('a change without its counterpart makes the agent go on once', async () => {
    const sandbox = await setUpRepository(agent);
    await sandbox.json('add', 'Update both READMEs.', '--project', 'shop', '--check', JSON.stringify(README_CHECK));
    const turns = [createFile(join(sandbox.cwd, 'README.md')), 'I wrote the README.'];
    const session = await runInteractively(sandbox, agent, 'Write the README', turns);
    await session.waitUntil(() => listActions(sandbox).length === 2);
    expect(listActions(sandbox)).toEqual(['request', 'override']);
    expect(
      countOccurrences(
        session.requests.findLast((request) => !isTitleRequest(request)),
        REQUEST,
      ),
    ).toBe(1);
    await expectNothingMined(sandbox);
  });

  test('a compliant session is not interrupted', async () => {
    const sandbox = await setUpRepository(agent);
    for (const check of [PUSH_CHECK, README_CHECK])
      await sandbox.json('add', `A rule of kind ${check.kind}.`, '--project', 'shop', '--check', JSON.stringify(check));
    const edits = ['README.md', 'README.ja.md'].map((name) => createFile(join(sandbox.cwd, name)));
    const turns = [...edits, { shell: './validate' }, createPush('first')];
    const session = await runInteractively(sandbox, agent, 'Write the READMEs', turns);
    // The check of the READMEs is due from the first edit until the Stop hook has run.
    await session.waitUntil(() => readCheckStates(sandbox).some(({ isDue }) => isDue === false));
    expect(readFileSync(join(sandbox.cwd, 'README.ja.md'), 'utf8')).toBe('text\n');
    expect(sandbox.hasPushed('first')).toBe(true);
    expect(listActions(sandbox)).toEqual([]);
  });
});

test('a headless Claude Code run is not continued', async () => {
  const sandbox = await setUpRepository('claude');
  await sandbox.json('add', 'Update both READMEs.', '--project', 'shop', '--check', JSON.stringify(README_CHECK));
  const { stdout } = await CLIENTS.claude.run(sandbox, 'Write the README', [
    { shell: 'echo text > README.md' },
    LAST_REPLY,
  ]);
  expect(stdout).toBe(LAST_REPLY);
});
