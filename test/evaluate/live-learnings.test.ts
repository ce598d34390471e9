import { expect, test } from 'vitest';
import { selectLiveLearnings } from '../../lib/evaluate/learnings.ts';
import { createIntegrationSandbox } from '../support/integration.ts';

test("an eval does not send an excluded project's learnings to the model", async () => {
  const sandbox = createIntegrationSandbox();
  await sandbox.integrateDrafts({});
  const selectLearnings = () => selectLiveLearnings(sandbox.context(), sandbox.getStore(), { live_store: 'recent' }, 0);
  const [{ project }] = selectLearnings();
  sandbox.configure({ exclude_projects: [project] });
  expect(selectLearnings()).toEqual([]);
});
