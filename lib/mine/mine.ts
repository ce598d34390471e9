import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeFileAtomic } from '../base/write.ts';
import { createAgeCalculator } from '../journal/clock-readings.ts';
import type { StepContext } from '../domain/context.ts';
import type { Evidence } from '../domain/evidence.ts';
import { addSessions, SegmentWriter } from '../evidence/activity.ts';
import { saveCursors } from '../evidence/cursors.ts';
import { pruneAnalyzedKeys } from '../evidence/ledger.ts';
import { compactQueue, enqueueEvidence } from '../evidence/queue.ts';
import { expireCursors } from './due-jobs.ts';
import { hasExclusionChanged, purgeExcludedRecords } from './purge-excluded.ts';
import { removeRetractedTurns } from './retract.ts';
import { type MineContext, type MiningSummary, TranscriptScan } from './transcript-scan.ts';

const SEGMENT_ROWS = 5000;

/**
 * Mines what is new and stores it. The cursors are written last: after a crash the same bytes are read
 * again, and what was already stored is recognized by its record ids. `transcriptPaths` limits what is read.
 */
export async function mineTranscripts(
  context: MineContext & Pick<StepContext, 'run'>,
  transcriptPaths?: readonly string[],
): Promise<MiningSummary & { failedCallCount: number }> {
  const { home } = context;
  const now = context.now();
  const scan = new TranscriptScan(context, false, hasExclusionChanged(context) ? undefined : transcriptPaths);
  await purgeExcludedRecords(context, scan);
  let segment = new SegmentWriter();
  const flushSegment = (): void => {
    scan.projects.save();
    segment.write(home, now);
    segment = new SegmentWriter();
  };
  const storeEvidence = (evidence: readonly Evidence[]): void => {
    scan.projects.save();
    enqueueEvidence(home, evidence);
  };
  // Incremental mining leaves the patterns across sessions to the next full run.
  const patternsMarker = join(home.state, 'patterns-due');
  if (context.isIncremental && !existsSync(patternsMarker)) writeFileAtomic(patternsMarker, '');
  let failedCallCount = 0;
  const summary = await scan.run(
    (activity) => {
      failedCallCount += activity.filter((row) => row.kind === 'call' && row.error !== null).length;
      segment.add(activity);
      if (segment.rowCount >= SEGMENT_ROWS) flushSegment();
    },
    { arePatternsDue: !context.isIncremental && existsSync(patternsMarker), onEvidence: storeEvidence },
  );
  flushSegment();
  addSessions(home, summary.sessions, now);
  enqueueEvidence(home, summary.evidence);
  const { promptFilter } = scan;
  if (promptFilter.hasLateRetractions) removeRetractedTurns(context, (record) => promptFilter.isRetracted(record));
  promptFilter.save(now);
  if (!context.isIncremental) rmSync(patternsMarker, { force: true });

  const { cursors } = scan;
  const { changed, dropped } = context.isIncremental
    ? { changed: false, dropped: false }
    : expireCursors(cursors, scan.files, now, createAgeCalculator(home, now));
  if (dropped) {
    // A queued row would count as waiting again without its key.
    compactQueue(home);
    pruneAnalyzedKeys(
      home,
      [...cursors.values()].flatMap(({ sessions }) => sessions),
    );
  }
  if (changed || scan.hasCursorChanges) saveCursors(home, cursors);
  return { ...summary, failedCallCount };
}
