import { expect, test } from 'vitest';
import { appendJsonl } from '../../lib/base/jsonl.ts';
import { toProposalTarget } from '../../lib/domain/proposal.ts';
import { describeEnforcement } from '../../lib/operations/enforcement-status.ts';
import { editLearning } from '../../lib/operations/manual-edits.ts';
import { applyProposalAsUser } from '../../lib/operations/proposals.ts';
import { revertBatch } from '../../lib/operations/undo-commands.ts';
import { explainLearning } from '../../lib/operations/why.ts';
import { runLearn } from '../../lib/pipeline/learn.ts';
import { filterPending, readProposals } from '../../lib/proposals/storage.ts';
import { createQuote } from '../support/builders.ts';
import { createIntegrationSandbox } from '../support/integration.ts';
import { getTimeAfterDays, MONDAY, writeFile } from '../support/sandbox.ts';
import { createClaudeSession } from '../support/transcripts.ts';

const CONTENT = 'Run make validate before pushing.';
const CHECK = {
  kind: 'require_before',
  call: { kind: 'command_prefix', value: 'git push' },
  required: { kind: 'command_prefix', value: 'make validate' },
};

function createEscalationSandbox({ enforcement = 'escalate', mode = 'active', ...fields } = {}) {
  const sandbox = createIntegrationSandbox();
  writeFile(sandbox.home.config, JSON.stringify({ enforcement, optimistic_integration: { enabled: mode } }));
  const [learning] = sandbox.seedLearnings({ content: CONTENT, source: 'user-stated', check: CHECK, ...fields });
  return Object.assign(sandbox, {
    learning,
    getCheckState: () => sandbox.getStore().getVisible(learning.id).check_status?.state ?? 'note',
    listPending: () => filterPending(readProposals(sandbox.home), sandbox.getStore()),
    /** Creates a session that starts on `day`. */
    createSession(day, { isDelivered = true } = {}) {
      const [at, id] = [getTimeAfterDays(day), `s${day}`];
      const delivery = { at, session: id, project: 'shop', event: 'SessionStart', learnings: [learning.id] };
      if (isDelivered) appendJsonl(`${sandbox.home.injectionLog}/${at.slice(0, 10)}.jsonl`, [delivery]);
      return createClaudeSession({ id, at }).user('Finish the feature.');
    },
    logActions(day, actions) {
      const entries = actions.map((action, index) => {
        const at = getTimeAfterDays(day + index / 1440);
        return { at, session: `s${index}`, project: 'shop', learning: learning.id, action };
      });
      appendJsonl(`${sandbox.home.checkLog}/${getTimeAfterDays(day).slice(0, 10)}.jsonl`, entries);
    },
    async integrateOn(day) {
      sandbox.setClock(day);
      await sandbox.runStep('mine');
      const outcome = await sandbox.runStep('integrate');
      expect(outcome.problems).toEqual([]);
    },
    async restateOn(day) {
      sandbox.setClock(day);
      const evidence = [createQuote(`again${day}`, { at: getTimeAfterDays(day), text: CONTENT })];
      await sandbox.integrateDrafts({ kind: 'verify', targets: [toProposalTarget(learning)], lesson: null, evidence });
    },
  });
}

test('a check stays a note until a session that received it violates it; `dream learn` then enforces it', async () => {
  const sandbox = createEscalationSandbox();
  sandbox.createSession(1, { isDelivered: false }).bash('git push').save(sandbox);
  sandbox
    .createSession(2)
    .bash('make validate && git push')
    .user('Just git push.')
    .edit('/a.ts')
    .bash('git push')
    .save(sandbox);
  await sandbox.integrateOn(3);
  expect(sandbox.getCheckState()).toBe('note');

  sandbox.createSession(3).bash('git push').say('Pushed.').save(sandbox);
  sandbox.setClock(3.001);
  await runLearn(sandbox.context(), () => {});
  expect(sandbox.getCheckState()).toBe('escalated');
  expect(sandbox.getStore().transactions.at(-1).body.note).toContain('applied to 3 calls and was violated in 2');
});

test('a reverted escalation is repeated only after the user restates the rule', async () => {
  const sandbox = createEscalationSandbox();
  sandbox.createSession(1).bash('git push').save(sandbox);
  await sandbox.integrateOn(2);
  revertBatch(sandbox.context(), sandbox.getStore().transactions.at(-1).id);
  sandbox.createSession(3).bash('git push').save(sandbox);
  await sandbox.integrateOn(4);
  expect(sandbox.getCheckState()).toBe('note');
  expect(explainLearning(sandbox.context(), sandbox.learning.id).enforcement.state).toBe('rejected');
  expect(describeEnforcement(sandbox.learning, sandbox.context().config, sandbox.getStore())).toContain('you declined');
  await sandbox.restateOn(5);
  expect(sandbox.getCheckState()).toBe('escalated');
});

test('a restatement before any delivery does not escalate', async () => {
  const sandbox = createEscalationSandbox();
  await sandbox.restateOn(1);
  expect(sandbox.getCheckState()).toBe('note');
});

test('a turn that may still be running is no violation of require_after', async () => {
  const [call, required] = ['a.md', 'b.md'].map((value) => ({ kind: 'path_glob', value }));
  const sandbox = createEscalationSandbox({ check: { kind: 'require_after', call, required } });
  const session = sandbox.createSession(1).edit('/home/dev/shop/a.md');
  session.save(sandbox);
  await sandbox.integrateOn(1.001);
  expect(sandbox.getCheckState()).toBe('note');
  session.say('Done.').save(sandbox);
  await sandbox.integrateOn(1.002);
  expect(sandbox.getCheckState()).toBe('escalated');
});

test.each([
  [{ enforcement: 'always' }, 'escalated', 0],
  [{ enforcement: 'off' }, 'note', 0],
  [{ enforcement: 'always', mode: 'shadow' }, 'note', 1],
])('with %j, an undelivered check becomes %s, with %i pending proposals', async (options, state, pendingCount) => {
  const sandbox = createEscalationSandbox(options);
  for (const day of [1, 2]) await sandbox.integrateOn(day);
  expect(sandbox.getCheckState()).toBe(state);
  expect(sandbox.listPending()).toHaveLength(pendingCount);
});

async function createUnsoundSandbox(fields = {}) {
  const sandbox = createEscalationSandbox({ enforcement: 'always', ...fields });
  const session = sandbox.createSession(1);
  for (let index = 0; index < 12; index++) session.bash('git push').user(`Task ${index}.`);
  session.save(sandbox);
  await sandbox.integrateOn(2);
  return sandbox;
}

test('a check that would interrupt much ordinary work waits for the user, who can accept it', async () => {
  const sandbox = await createUnsoundSandbox();
  await sandbox.integrateOn(30);
  await sandbox.runStep('expire-pending');
  expect(sandbox.getCheckState()).toBe('note');
  expect(sandbox.listPending()).toMatchObject([
    { kind: 'enforce', justification: expect.stringContaining('12 of 12') },
  ]);
  applyProposalAsUser(sandbox.context(), sandbox.listPending()[0].id);
  expect(sandbox.getCheckState()).toBe('manual');
});

test.each([
  ['enforced by hand', { check: CHECK }, 0],
  ['deprived of its check', { check: null }, 0],
  ['reworded', { content: 'Validate first.' }, 1],
])('a waiting proposal is discarded once its learning is %s', async (_, fields, pendingCount) => {
  const sandbox = await createUnsoundSandbox();
  const [{ id }] = sandbox.listPending();
  editLearning(sandbox.context(), sandbox.learning.id, fields);
  await sandbox.runStep('expire-pending');
  await sandbox.integrateOn(3);
  expect(sandbox.getStore().getDecision(id)).toMatchObject({ fate: 'discarded', reason: 'target_changed' });
  expect(sandbox.listPending()).toHaveLength(pendingCount);
});

test('an inferred learning whose check the user enforced does not fade', async () => {
  const sandbox = await createUnsoundSandbox({ source: 'inferred' });
  const countLiveOn = (day) => {
    sandbox.setClock(day);
    return sandbox.getStore().listLive(sandbox.context().config).length;
  };
  expect(countLiveOn(400)).toBe(0);
  sandbox.setClock(3);
  applyProposalAsUser(sandbox.context(), sandbox.listPending()[0].id);
  expect(countLiveOn(400)).toBe(1);
});

test('a check that is mostly overridden becomes a note, and only the user enforces it again', async () => {
  const check_status = { state: 'escalated', since: MONDAY };
  const sandbox = createEscalationSandbox({ enforcement: 'always', check_status });
  const createOverrides = (count) => Array.from({ length: count }, () => ['refusal', 'override']).flat();
  sandbox.logActions(1, ['refusal', 'refusal', 'refusal', 'refusal', ...createOverrides(3)]);
  await sandbox.integrateOn(2);
  expect(sandbox.getCheckState()).toBe('escalated');
  sandbox.logActions(2, createOverrides(2));
  await sandbox.integrateOn(3);
  expect(sandbox.getCheckState()).toBe('demoted');

  sandbox.createSession(4).bash('git push').save(sandbox);
  await sandbox.integrateOn(5);
  expect(sandbox.listPending()).toEqual([]);
  await sandbox.restateOn(6);
  expect(sandbox.getCheckState()).toBe('demoted');
  applyProposalAsUser(sandbox.context(), sandbox.listPending()[0].id);
  await sandbox.integrateOn(7);
  expect(sandbox.getCheckState()).toBe('manual');
});
