/** What `dream forget` is erasing. */
export interface ErasureScope {
  learnings: ReadonlySet<string>;
  sessions: ReadonlySet<string>;
  projects: ReadonlySet<string>;
  /** The transcript records that the forgotten learnings quote. */
  records: ReadonlySet<string>;
}

export interface ErasurePlan extends ErasureScope {
  /** Session and record ids in transcripts that are not mined yet, and must never be. */
  unminedIds: ReadonlySet<string>;
}

export function isInErasureScope(
  scope: ErasureScope,
  { project, session, record }: { project: string; session?: string; record?: string },
): boolean {
  return scope.projects.has(project) || scope.sessions.has(session ?? '') || scope.records.has(record ?? '');
}
