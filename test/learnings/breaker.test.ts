import { expect, test } from 'vitest';
import { getCurrentHealth } from '../../lib/health/state.ts';
import { raiseAnomaly } from '../../lib/learnings/breaker.ts';
import { runTransaction } from '../../lib/learnings/transact.ts';
import { createContent, createQuote } from '../support/builders.ts';
import { createIntegrationSandbox } from '../support/integration.ts';

function raiseTestAnomaly(sandbox, key, batches = []) {
  const context = sandbox.context();
  return runTransaction(context, (writer) =>
    raiseAnomaly(writer, { key, reason: 'eval_regression', batches }, context.config),
  );
}

const getBreakerSeverity = (sandbox) =>
  getCurrentHealth(sandbox.context()).reasons.find(({ code }) => code === 'breaker_suspended')?.severity;

test('a repeated anomaly, or two in different windows, do not suspend integration', () => {
  const sandbox = createIntegrationSandbox();
  expect(raiseTestAnomaly(sandbox, 'a')).toBe(true);
  expect(raiseTestAnomaly(sandbox, 'a')).toBe(false);
  sandbox.setClock(8);
  raiseTestAnomaly(sandbox, 'b');
  expect(getBreakerSeverity(sandbox)).toBeUndefined();
});

test('two anomalies in a week suspend integration until seven days pass without one', async () => {
  const sandbox = createIntegrationSandbox();
  raiseTestAnomaly(sandbox, 'a');
  raiseTestAnomaly(sandbox, 'b');
  expect(await sandbox.integrateDrafts({})).toEqual(['pending']);
  expect(getBreakerSeverity(sandbox)).toBe('yellow');
  sandbox.setClock(6);
  await sandbox.runStep('breaker-check');
  expect((await sandbox.runStep('expire-pending')).counts).toEqual({ 'dropped.expired': 1 });
  expect(getBreakerSeverity(sandbox)).toBe('red');
  sandbox.setClock(7);
  await sandbox.runStep('breaker-check');
  expect(await sandbox.integrateDrafts({})).toEqual(['applied']);
  expect(getBreakerSeverity(sandbox)).toBeUndefined();
});

test('dream resume closes the breaker, and the old anomalies no longer count', async () => {
  const sandbox = createIntegrationSandbox();
  raiseTestAnomaly(sandbox, 'a');
  raiseTestAnomaly(sandbox, 'b');
  expect(await sandbox.json('resume')).toEqual({ resumed: true });
  raiseTestAnomaly(sandbox, 'c');
  expect(await sandbox.json('resume')).toEqual({ resumed: false });
});

test('an automatic revert undoes only its batch, and skips learnings that the user added or edited', async () => {
  const sandbox = createIntegrationSandbox({ dwell_hours: 0 });
  await sandbox.integrateDrafts(
    { lesson: createContent('Bad advice.') },
    { lesson: createContent('Nearly right.'), evidence: [createQuote('s2')] },
  );
  const { batch } = sandbox.getStore().transactions[0];
  await sandbox.json('add', 'By hand.');
  await sandbox.json(
    'edit',
    sandbox
      .getStore()
      .listHeads()
      .find(({ content }) => content === 'Nearly right.').id,
    'Right.',
  );
  raiseTestAnomaly(sandbox, 'a', [batch]);
  expect(sandbox.listLiveContents()).toEqual(['By hand.', 'Right.']);
});
