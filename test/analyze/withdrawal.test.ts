import { expect, test } from 'vitest';
import { createLocalDrafts } from '../../lib/analyze/local/drafts.ts';
import { CallHistory } from '../../lib/analyze/local/call-history.ts';
import { toProposalTarget } from '../../lib/domain/proposal.ts';
import { revertBatch } from '../../lib/operations/undo-commands.ts';
import { applyProposal } from '../../lib/proposals/applier.ts';
import { runTransaction } from '../../lib/learnings/transact.ts';
import { createContent, createTestProposal, createQuote } from '../support/builders.ts';
import { createIntegrationSandbox } from '../support/integration.ts';
import { getTimeAfterDays } from '../support/sandbox.ts';
import { config, proposeLearnings, createSession } from './local/calls.ts';

const UNSAFE_CONTENT = '`git stash pop` has failed with "error: changes would be lost". What worked: `git stash drop`';
const STASH_QUOTE = 'git stash pop\n=> error: changes would be lost';

function createDraft(content, text, fields = {}) {
  const evidence = ['a', 'b'].map((id) => createQuote(id, { kind: 'episode', own_words: false, text }));
  return { producer: 'local', lesson: createContent(content), evidence, ...fields };
}

function storeDraft(sandbox, draft, effectiveAt?) {
  const options = { actor: 'auto', batch: '2027-01-01.aaaaaa', effectiveAt };
  runTransaction(sandbox.context(), (writer) => applyProposal(writer, createTestProposal(draft), options));
  return sandbox.getStore().listHeads();
}

test.each(['off', 'shadow', 'active'])('unsafe advice is retired immediately in mode %s', async (enabled) => {
  const sandbox = createIntegrationSandbox({ enabled });
  storeDraft(sandbox, createDraft(UNSAFE_CONTENT, STASH_QUOTE));
  expect((await sandbox.runStep('withdraw')).counts).toEqual({ withdrawn: 1, 'withdrawn.unsafe_fix': 1 });
  expect(sandbox.listLiveContents()).toEqual([]);
});

test.each([
  [
    'consolidate',
    '`make up` worked in 4 of 5 episodes (success ratio 4:1). A form that worked: `sudo make up`.',
    'make up => no',
  ],
  [
    'model',
    'When a pop fails, run `git stash drop`.',
    'Failed. Bash: git stash pop\nError: no\nThen worked: git stash drop -q',
  ],
])('unsafe advice from the producer %s is retired', async (producer, content, text) => {
  const sandbox = createIntegrationSandbox();
  storeDraft(sandbox, createDraft(content, text, { producer }));
  await sandbox.runStep('withdraw');
  expect(sandbox.listLiveContents()).toEqual([]);
});

test('a withdrawal that a user reverts is not repeated', async () => {
  const sandbox = createIntegrationSandbox();
  storeDraft(sandbox, createDraft(UNSAFE_CONTENT, STASH_QUOTE));
  await sandbox.runStep('withdraw');
  revertBatch(sandbox.context(), sandbox.getStore().transactions.at(-1).batch);
  await sandbox.runStep('withdraw');
  expect(sandbox.listLiveContents()).toEqual([UNSAFE_CONTENT]);
});

test('a learning that a user wrote is retained', async () => {
  const sandbox = createIntegrationSandbox();
  sandbox.seedLearnings({ content: UNSAFE_CONTENT });
  await sandbox.runStep('withdraw');
  expect(sandbox.listLiveContents()).toEqual([UNSAFE_CONTENT]);
});

test('neither a learning nor its pending replacement stays live', async () => {
  const sandbox = createIntegrationSandbox();
  const [original] = storeDraft(sandbox, createDraft(UNSAFE_CONTENT, STASH_QUOTE));
  storeDraft(
    sandbox,
    createDraft(UNSAFE_CONTENT, STASH_QUOTE, { kind: 'supersede', targets: [toProposalTarget(original)] }),
    getTimeAfterDays(1),
  );
  await sandbox.runStep('withdraw');
  expect(sandbox.listLiveContents()).toEqual([]);
  sandbox.setClock(2);
  expect(sandbox.listLiveContents()).toEqual([]);
});

test('a pending proposal with unsafe advice is discarded', async () => {
  const sandbox = createIntegrationSandbox({ enabled: 'shadow' });
  const [{ id }] = sandbox.saveDrafts(createDraft(UNSAFE_CONTENT, STASH_QUOTE));
  await sandbox.runStep('withdraw');
  expect(sandbox.getStore().getDecision(id)).toMatchObject({ fate: 'discarded', reason: 'unsafe_fix' });
});

test("a global pitfall with one project's fix is retired, and can be learned again in that project", async () => {
  const sandbox = createIntegrationSandbox();
  const sessions = [1, 2].map((day) =>
    createSession(day, [['pytest a.py', 'zsh: command not found: pytest'], 'uv run pytest a.py']),
  );
  const [{ project, evidence, ...fields }] = proposeLearnings(...sessions);
  storeDraft(sandbox, { producer: 'local', project: '_global', lesson: fields, evidence });
  await sandbox.runStep('withdraw');
  expect(sandbox.listLiveContents()).toEqual([]);
  expect(createLocalDrafts(new CallHistory().add(sessions.flat()), sandbox.getStore(), config)).toMatchObject([
    { kind: 'add', project },
  ]);
});

const MODEL_DRAFT = {
  producer: 'model',
  project: '_global',
  lesson: createContent('Run scripts/seed-payroll.sh before the tests.'),
  evidence: [
    createQuote('a', { project: 'blog', text: 'seed before the tests' }),
    createQuote('b', { project: 'blog', text: 'seed before the tests' }),
    createQuote('c', { project: 'payroll', text: 'run scripts/seed-payroll.sh before the tests' }),
  ],
};

test("a model's stored global learning with one project's path moves to that project", async () => {
  const sandbox = createIntegrationSandbox();
  storeDraft(sandbox, MODEL_DRAFT);
  await sandbox.runStep('withdraw');
  expect(sandbox.getStore().listLive(config)).toMatchObject([
    { project: 'payroll', content: MODEL_DRAFT.lesson.content },
  ]);
});

test("a model's global proposal with one project's path is integrated into that project", async () => {
  const sandbox = createIntegrationSandbox();
  await sandbox.integrateDrafts(MODEL_DRAFT);
  expect(sandbox.getStore().listHeads()).toMatchObject([{ project: 'payroll' }]);
});

test.each([
  ['no_advice', '`go run` worked in 6 of 6 episodes (success ratio 6:0). Check its result before going on.'],
  ['no_advice', '`gh api` has failed with "{…:[…,…".'],
  ['transient_failure', '`git pull` has failed with "cannot pull with rebase: You have unstaged changes".'],
  ['transient_failure', '`rm .git/index.lock` has failed with ".git/index.lock: No such file or directory".'],
])('a stored learning is retired as %s: %s', async (code, content) => {
  const sandbox = createIntegrationSandbox();
  storeDraft(sandbox, createDraft(content, 'make => no'));
  expect((await sandbox.runStep('withdraw')).counts).toEqual({ withdrawn: 1, [`withdrawn.${code}`]: 1 });
  expect(sandbox.listLiveContents()).toEqual([]);
});
