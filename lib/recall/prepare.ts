import type { Environment } from '../base/environment.ts';
import { openStore } from '../learnings/store.ts';
import { refreshBranchStates } from '../projects/merge-detection.ts';
import { renewIndexes } from './renew.ts';

/** Detects merged branches. Then rebuilds the indexes, so that they are valid until the next night. */
export async function prepareRecall(environment: Environment): Promise<void> {
  await refreshBranchStates(
    environment,
    openStore(environment)
      .listHeads()
      .filter(({ status }) => status === 'active'),
  );
  await renewIndexes(environment, true);
}
