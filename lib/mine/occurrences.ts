import type { Context } from '../domain/context.ts';
import type { Evidence } from '../domain/evidence.ts';
import { readSessions } from '../evidence/activity.ts';
import { readAnalysisState } from '../evidence/candidates.ts';
import { readQueue } from '../evidence/queue.ts';
import { readProposals } from '../proposals/storage.ts';
import { TranscriptScan } from './transcript-scan.ts';

/** A session, or one record of it, with its project and time. */
export interface ProjectOccurrence {
  project: string;
  session: string;
  at: string;
  record?: string;
}

/** The sessions that the home refers to outside the journal. */
export function listStoredOccurrences({ home }: Context): ProjectOccurrence[] {
  const { candidates, ready } = readAnalysisState(home);
  return [
    ...readSessions(home).map(({ id, project, started_at }) => ({ session: id, project, at: started_at })),
    ...readQueue(home).flatMap(listEvidenceOccurrences),
    ...[...candidates, ...ready, ...readProposals(home)].flatMap(({ evidence }) => evidence),
  ];
}

/** Reads the transcript bytes that are not mined yet, and returns the occurrences that satisfy `isMatch`. Stores nothing. */
export async function findUnminedOccurrences(
  context: Context,
  isMatch: (occurrence: ProjectOccurrence) => boolean,
): Promise<ProjectOccurrence[]> {
  // Excluded projects are read too, or lifting the exclusion would mine what was forgotten.
  const config = { ...context.config, exclude_projects: [], scopes: [] };
  const matches: ProjectOccurrence[] = [];
  const collectMatches = (occurrences: readonly ProjectOccurrence[]): void => {
    for (const { project, session, at, record } of occurrences.filter(isMatch))
      matches.push({ project, session, at, ...(record !== undefined && { record }) });
  };
  const { sessions, evidence } = await new TranscriptScan({ ...context, config, slugs: null }, false).run(
    collectMatches,
  );
  collectMatches(sessions.map(({ id, project, started_at }) => ({ session: id, project, at: started_at })));
  collectMatches(evidence.flatMap(listEvidenceOccurrences));
  return matches;
}

/** Session ids, and record ids too, because a fork of a session repeats its records under a new session id. */
export function collectIds(occurrences: readonly ProjectOccurrence[]): Set<string> {
  return new Set(occurrences.flatMap(({ session, record }) => (record === undefined ? [session] : [session, record])));
}

function listEvidenceOccurrences({ project, sightings }: Evidence): ProjectOccurrence[] {
  return sightings.map((occurrence) => ({ ...occurrence, project }));
}
