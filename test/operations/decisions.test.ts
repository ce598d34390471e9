import { expect, test } from 'vitest';
import { toProposalTarget } from '../../lib/domain/proposal.ts';
import { addLearning, editLearning } from '../../lib/operations/manual-edits.ts';
import { applyProposalAsUser } from '../../lib/operations/proposals.ts';
import { restoreLearning, vetoLearning } from '../../lib/operations/undo-commands.ts';
import { pruneProposals } from '../../lib/pipeline/retention.ts';
import { filterLatestCopies } from '../../lib/proposals/retries.ts';
import { readProposals } from '../../lib/proposals/storage.ts';
import { createContent, createTestProposal } from '../support/builders.ts';
import { createInferredQuotes, createIntegrationSandbox } from '../support/integration.ts';
import { getTimeAfterDays } from '../support/sandbox.ts';

async function createDwellingChange(kind) {
  const sandbox = createIntegrationSandbox({ max_eviction_fraction_per_run: 1 });
  const [target] = sandbox.seedLearnings('Use port 80.');
  const outcomes = await sandbox.integrateDrafts({
    kind,
    targets: [toProposalTarget(target)],
    lesson: createContent('Use port 81.'),
    evidence: createInferredQuotes('a', 'b'),
  });
  expect(outcomes).toEqual(['applied']);
  return { sandbox, target };
}

test('a veto removes a reworded learning, and a restore returns the rewording', async () => {
  const sandbox = createIntegrationSandbox();
  await sandbox.integrateDrafts({});
  const [{ id }] = sandbox.getStore().listHeads();
  editLearning(sandbox.context(), id, { content: 'Use pnpm 10.' });
  vetoLearning(sandbox.context(), id);
  expect(sandbox.listLiveContents()).toEqual([]);
  restoreLearning(sandbox.context(), id);
  expect(sandbox.listLiveContents()).toEqual(['Use pnpm 10.']);
});

test.each(['supersede', 'contradict', 'deprecate'])('a veto ends delivery despite a dwelling %s', async (kind) => {
  const { sandbox, target } = await createDwellingChange(kind);
  vetoLearning(sandbox.context(), target.id);
  expect(sandbox.listLiveContents()).toEqual([]);
  sandbox.setClock(2);
  expect(sandbox.listLiveContents()).toEqual([]);
});

test('a veto ends the delivery of a successor that was reworded while it dwelled', async () => {
  const { sandbox, target } = await createDwellingChange('supersede');
  const successorId = sandbox.getStore().getHead(target.id).superseded_by;
  editLearning(sandbox.context(), successorId, { content: 'Use port 82.' });
  vetoLearning(sandbox.context(), successorId);
  expect(sandbox.listLiveContents()).toEqual([]);
});

test('accepting a proposal whose content is stored confirms the stored learning', () => {
  const sandbox = createIntegrationSandbox();
  const [proposal] = sandbox.saveDrafts({});
  addLearning(sandbox.context(), { project: 'shop', content: 'Use pnpm, not npm.' });
  applyProposalAsUser(sandbox.context(), proposal.id);
  expect(sandbox.getStore().listHeads()).toMatchObject([{ uses: 1 }]);
});

test('only the latest copy of a proposal is listed', () => {
  const copies = [0, 1].map((days) => createTestProposal({}, getTimeAfterDays(days)));
  expect(filterLatestCopies(copies)).toEqual([copies[1]]);
});

test('a deferred proposal writes nothing, and outlasts retention, until the caps admit it', async () => {
  const sandbox = createIntegrationSandbox({ rolling_add_rate_max: 1 });
  await sandbox.integrateDrafts(
    ...['Squash commits before merging.', 'Deploy from the main branch.'].map((content, index) => ({
      lesson: createContent(content),
      evidence: createInferredQuotes(`a${index}`, `b${index}`),
    })),
  );
  const transactionCount = sandbox.getStore().transactions.length;
  sandbox.setClock(1);
  await sandbox.runStep('analyze');
  await sandbox.runStep('integrate');
  expect(sandbox.getStore().transactions).toHaveLength(transactionCount);

  sandbox.setClock(sandbox.context().config.retention_delete_days + 2);
  expect(pruneProposals(sandbox.context())).toBe(0);
  await sandbox.runStep('analyze');
  expect(readProposals(sandbox.home)).toHaveLength(3);
});
