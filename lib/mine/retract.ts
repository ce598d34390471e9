import { formatUtcDay } from '../base/clock.ts';
import type { Context, StepContext } from '../domain/context.ts';
import type { Quote } from '../domain/quote.ts';
import { erasePrompts } from '../evidence/activity.ts';
import { updateAnalysisState } from '../evidence/candidates.ts';
import { dequeueEvidence, iterateWaitingRows } from '../evidence/queue.ts';
import { runTransaction } from '../learnings/transact.ts';
import { retractLearnings } from '../proposals/retract.ts';
import { filterPending, readProposals } from '../proposals/storage.ts';

/** Removes the turns whose record satisfies `isRetracted` from the activity and the queue, and all that rests on them alone. */
export function removeRetractedTurns(
  context: Context & Pick<StepContext, 'run'>,
  isRetracted: (record: string) => boolean,
): void {
  const { home, run } = context;
  erasePrompts(home, isRetracted);
  const retractedRows = iterateWaitingRows(home)
    .map((row) => ({ ...row, sightings: row.sightings.filter(({ record }) => isRetracted(record)) }))
    .filter(({ sightings }) => sightings.length > 0)
    .toArray();
  dequeueEvidence(home, retractedRows);

  const removeQuotes = <T extends { evidence: Quote[] }>(item: T): T[] => {
    const evidence = item.evidence.filter(({ record }) => !isRetracted(record));
    return evidence.length === 0 && item.evidence.length > 0 ? [] : [{ ...item, evidence }];
  };
  updateAnalysisState(home, ({ candidates, ready }) => ({
    candidates: candidates.flatMap(removeQuotes),
    ready: ready.flatMap(removeQuotes),
  }));
  runTransaction(context, (writer) => {
    const pending = filterPending(readProposals(home), writer.store);
    retractLearnings(writer, pending, isRetracted, { run, day: formatUtcDay(writer.now), now: writer.now });
  });
}
