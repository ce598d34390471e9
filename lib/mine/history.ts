import type { Activity } from '../domain/activity.ts';
import { mapMissingNamesakes } from '../projects/missing-namesakes.ts';
import type { MiningJob } from './mine-file.ts';
import { type MineContext, type MiningSummary, TranscriptScan } from './transcript-scan.ts';

export interface TranscriptHistory extends MiningSummary {
  activity: Activity[];
  /** The name that `activity` has for the project of `cwd`, which may not be registered yet. */
  resolveProject(cwd: string): string;
}

/** Reads all existing transcripts from the start, ignoring cursors, for a report. Writes nothing. */
export async function readTranscriptHistory(
  context: MineContext,
  options: Pick<MiningJob, 'activityOnly'> = {},
): Promise<TranscriptHistory> {
  const chunks: Activity[][] = [];
  const scan = new TranscriptScan(context, true);
  const summary = await scan.run((activity) => chunks.push(activity), options);
  const pooledProjects = mapMissingNamesakes(scan.projects.known);
  const activity = scan.promptFilter.filterActivity(chunks.flat());
  for (const row of activity) row.project = pooledProjects.get(row.project) ?? row.project;
  return { ...summary, activity, resolveProject: (cwd) => scan.projects.resolve(cwd) };
}

const previews = new WeakMap<MineContext, Promise<MiningSummary>>();

/** The evidence that mining would find now. Writes nothing. Steps that share `context` share one pass. */
export function previewMining(context: MineContext): Promise<MiningSummary> {
  return previews.getOrInsertComputed(context, () => new TranscriptScan(context, false).run(() => {}));
}
