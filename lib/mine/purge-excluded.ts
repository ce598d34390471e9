import { join } from 'node:path';
import { Exclusion } from '../projects/exclusion.ts';
import { createHashId } from '../base/hash.ts';
import { readText } from '../base/read.ts';
import { writeFileAtomic } from '../base/write.ts';
import type { Context } from '../domain/context.ts';
import type { Evidence } from '../domain/evidence.ts';
import { eraseActivity } from '../evidence/activity.ts';
import { forgetCandidates } from '../evidence/candidates.ts';
import { compactQueue, readQueue, dequeueEvidence } from '../evidence/queue.ts';
import { deleteAudits } from '../runs/audit-directory.ts';
import { type MiningJob, mineFile } from './mine-file.ts';
import { mineFiles } from './pool.ts';
import type { TranscriptScan } from './transcript-scan.ts';

/**
 * A session that entered a directory before it was excluded has stored those records under its own project.
 * After `exclude_projects` changes, this reads the mined transcripts again and removes such evidence, candidates and activity.
 * It also deletes the audits.
 */
export async function purgeExcludedRecords(
  { config, home, userHome }: Context,
  { files, cursors, projects }: Pick<TranscriptScan, 'files' | 'cursors' | 'projects'>,
): Promise<void> {
  const entries = config.exclude_projects;
  if (!hasExclusionChanged({ config, home })) return;
  deleteAudits(home);

  const settings = { entries, known: projects.known, userHome };
  const exclusion = new Exclusion(entries, projects.known, userHome);
  const jobs = files.flatMap((file): MiningJob[] => {
    const project = cursors.get(file.path)?.project;
    return entries.length > 0 && project && !exclusion.hasProject(project)
      ? [{ file, from: null, exclusion: settings }]
      : [];
  });
  const affectedJobs = new Map<MiningJob, { isFullyExcluded: boolean }>();
  for await (const [job, { metadata, result }] of mineFiles(jobs)) {
    const isFullyExcluded = metadata.cwd !== null && exclusion.hasDirectory(metadata.cwd, metadata.remote);
    if (isFullyExcluded || result.counts['dropped.excluded_record']) affectedJobs.set(job, { isFullyExcluded });
  }

  const excludedRecords = new Set<string>();
  for (const [job, { isFullyExcluded }] of affectedJobs) {
    const allowedRows = isFullyExcluded ? undefined : await readRows(job);
    for (const [key, record] of await readRows({ ...job, exclusion: undefined })) {
      if (!allowedRows?.has(key)) excludedRecords.add(record);
    }
  }
  if (excludedRecords.size > 0) {
    const isExcluded = ({ sightings }: Evidence): boolean =>
      sightings.some(({ record }) => excludedRecords.has(record));
    dequeueEvidence(home, readQueue(home).filter(isExcluded));
    compactQueue(home);
    forgetCandidates(home, {
      learnings: new Set(),
      sessions: new Set(),
      projects: new Set(),
      records: excludedRecords,
    });
    eraseActivity(home, ({ record }) => excludedRecords.has(record ?? ''));
  }
  writeFileAtomic(getRevisionPath(home), createHashId(...entries));
}

/** Whether `exclude_projects` differs from the list that was last purged. */
export function hasExclusionChanged({ config, home }: Pick<Context, 'config' | 'home'>): boolean {
  return (readText(getRevisionPath(home)) ?? createHashId()) !== createHashId(...config.exclude_projects);
}

function getRevisionPath(home: Context['home']): string {
  return join(home.state, 'exclusion-revision');
}

/** The record id of each row, by a key that covers its context, which can quote an excluded record. */
async function readRows(job: MiningJob): Promise<Map<string, string>> {
  const rows = new Map<string, string>();
  for await (const { result } of mineFile(job)) {
    for (const row of result.activity)
      rows.set(row.kind === 'prompt' ? createHashId(row.record, row.approved_plan) : row.record, row.record);
    for (const { sightings, text, context } of result.evidence) {
      for (const { record } of sightings) rows.set(createHashId(record, text, context), record);
    }
  }
  return rows;
}
