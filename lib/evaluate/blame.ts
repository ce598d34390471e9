import type { Learning } from '../domain/learning.ts';
import type { Store } from '../learnings/store.ts';

/** Whether the task still regresses without `excludedLearnings`. Null if that could not be measured. */
export type RegressionProbe = (excludedLearnings: readonly Learning[]) => Promise<boolean | null>;

/**
 * Bisects the automatic batches that created `deliveredLearnings`, and returns the first that causes the regression.
 * Returns no batch if the task regresses without all of them, and every remaining suspect if a probe returns null.
 */
export async function bisectBatches(
  store: Store,
  deliveredLearnings: readonly Learning[],
  probeRegression: RegressionProbe,
): Promise<string[]> {
  const suspects = deliveredLearnings
    // A learning that the user has modified is never reverted automatically.
    .filter(({ id }) => store.listHistory(id).every(({ actor }) => actor === 'auto'))
    .flatMap((learning) => {
      const origin = store.listVersions(learning.id)[0]?.transaction;
      return origin?.batch ? [{ learning, batch: origin.batch, seq: origin.seq }] : [];
    })
    .sort((left, right) => left.seq - right.seq);
  const batches = [...new Set(suspects.map(({ batch }) => batch))];

  // Inclusive bounds on the length of the shortest prefix of `batches` with which the task regresses.
  let [lowerBound, upperBound] = [0, batches.length];
  while (lowerBound < upperBound) {
    const includedCount = Math.floor((lowerBound + upperBound) / 2);
    const hasRegressed = await probeRegression(
      suspects.filter(({ batch }) => batches.indexOf(batch) >= includedCount).map(({ learning }) => learning),
    );
    if (hasRegressed === null) break;
    if (hasRegressed) upperBound = includedCount;
    else lowerBound = includedCount + 1;
  }
  return batches.slice(Math.max(0, lowerBound - 1), upperBound);
}
