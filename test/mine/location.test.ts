import { join } from 'node:path';
import { expect, test } from 'vitest';
import { installHooks } from '../../lib/install/hooks.ts';
import { readTranscriptHistory } from '../../lib/mine/history.ts';
import { createRepository } from '../support/git.ts';
import { createSandbox, writeFile } from '../support/sandbox.ts';
import { createClaudeSession, createCodexSession } from '../support/transcripts.ts';
import { listTexts } from './support.ts';

function createMonorepo() {
  const sandbox = createSandbox();
  const { path } = createRepository(join(sandbox.root, 'shop'));
  for (const name of ['api', 'web']) writeFile(join(path, 'packages', name, 'package.json'), '{}');
  const mineSession = (session) => {
    session.save(sandbox);
    return readTranscriptHistory(sandbox.context());
  };
  return { path, mineSession };
}

test.each([
  ['.', 'npm test', '.', undefined],
  ['packages/api/src', 'npm test', 'packages/api/src', 'packages/api'],
  ['.', 'cd packages/web && npm test', 'packages/web', 'packages/web'],
  ['packages/api', 'cd "../web"; npm test', 'packages/web', 'packages/web'],
  ['.claude/worktrees/deleted/packages/api', 'npm test', 'packages/api', 'packages/api'],
  ['../shop-worktrees/deleted/packages/api', 'npm test', 'packages/api', 'packages/api'],
  ['packages/api', 'cd $TARGET && npm test', undefined, undefined],
  ['packages/api', 'cd /usr && ls', undefined, undefined],
])('in %s, `%s` has the directory %s', async (cwd, command, expectedDirectory, expectedPackage) => {
  const { path, mineSession } = createMonorepo();
  const session = createClaudeSession({ cwd: path }).user('Run the tests').bash(command);
  for (const row of session.rows.slice(1)) Object.assign(row, { cwd: join(path, cwd), gitBranch: 'fix' });
  const call = (await mineSession(session)).activity.find(({ kind }) => kind === 'call');
  expect(call.directory).toBe(expectedDirectory);
  expect(call.package).toBe(expectedPackage);
  expect(call.branch).toBe('fix');
});

test('Codex evidence has the branch of its session, and a call has its workdir', async () => {
  const { path, mineSession } = createMonorepo();
  const session = createCodexSession({ cwd: path, meta: { git: { branch: 'fix' } } })
    .user('Keep the fixtures small')
    .call('exec_command', { cmd: 'npm test', workdir: join(path, 'packages/web') })
    .result('Process exited with code 0\nOutput:\n');
  const { activity, evidence } = await mineSession(session);
  expect(evidence[0].sightings[0]).toMatchObject({ directory: '.', branch: 'fix' });
  expect(activity.at(-1)).toMatchObject({ kind: 'call', package: 'packages/web', branch: 'fix' });
});

test('every profile that has hooks is mined without CLAUDE_CONFIG_DIR', async () => {
  const sandbox = createSandbox();
  for (const name of ['personal', 'work']) {
    sandbox.env.CLAUDE_CONFIG_DIR = join(sandbox.root, name);
    installHooks(sandbox.context(), 'claude');
    const agents = { claudeProjects: join(sandbox.root, name, 'projects') };
    createClaudeSession()
      .user(`Keep the ${name} tests fast`)
      .save({ ...sandbox, agents });
  }
  delete sandbox.env.CLAUDE_CONFIG_DIR;
  const { evidence } = await readTranscriptHistory(sandbox.context());
  expect(listTexts(evidence).sort()).toEqual(['Keep the personal tests fast', 'Keep the work tests fast']);
});
