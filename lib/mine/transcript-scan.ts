import { addCount, type Counts } from '../base/collections.ts';
import { Exclusion } from '../projects/exclusion.ts';
import type { Activity, Session } from '../domain/activity.ts';
import type { Context, StepContext } from '../domain/context.ts';
import { isSelected } from '../projects/scope.ts';
import type { Cursor } from '../domain/cursor.ts';
import type { Evidence } from '../domain/evidence.ts';
import type { Problem } from '../domain/run.ts';
import { getCursorsPath, readCursors } from '../evidence/cursors.ts';
import { openProjectRegistry, type ProjectRegistry } from '../projects/registry.ts';
import { listTranscriptRoots } from '../agents/profiles.ts';
import { getProjectsRoot } from '../agents/registry.ts';
import { discoverTranscripts, type TranscriptFile } from '../agents/transcripts/discover.ts';
import { listDriftProblems } from './canary.ts';
import { listDueJobs, INSTALLATION_ID } from './due-jobs.ts';
import { MiningAggregator } from './aggregator.ts';
import type { MiningJob, ResultChunk } from './mine-file.ts';
import { mineFiles } from './pool.ts';
import { PromptFilter } from './prompt-filter.ts';
import {
  createCursorsRebuiltProblem,
  describeUnmatchedExclusions,
  LINE_TOO_LONG,
  createEmptyScopeProblem,
  createNoTranscriptsProblem,
  type ReadError,
  summarizeReadErrors,
} from './problems.ts';
import { OccurrenceLocator } from './locate.ts';

export type MineContext = Context & Partial<Pick<StepContext, 'offline' | 'slugs' | 'progress' | 'isIncremental'>>;

// Incremental aggregation searches the stored activity once per transcript.
const MAX_INCREMENTAL_JOBS = 25;
// Evidence is sorted by time, and its repeats are counted, within one buffer.
const MAX_BUFFERED_EVIDENCE = 10_000;

interface ScanOptions extends Pick<MiningJob, 'activityOnly'> {
  /** Searches for patterns across sessions even if no transcript has changed. */
  arePatternsDue?: boolean;
  /** Receives the evidence whenever `MAX_BUFFERED_EVIDENCE` rows have gathered. The summary has only the remainder. */
  onEvidence?: (evidence: Evidence[]) => void;
}

export interface MiningSummary {
  evidence: Evidence[];
  sessions: Session[];
  counts: Counts;
  problems: Problem[];
  /** The directories that were searched. */
  roots: string[];
}

/** One pass over all transcripts. It writes nothing: its cursors, projects and prompt filter are the caller's to save. */
export class TranscriptScan {
  readonly cursors: Map<string, Cursor>;
  readonly projects: ProjectRegistry;
  readonly promptFilter: PromptFilter;
  readonly files: TranscriptFile[];
  /** Whether `cursors` differs from the stored cursors. */
  hasCursorChanges = false;
  readonly #context: MineContext;
  readonly #exclusion: Exclusion;
  readonly #fromStart: boolean;
  readonly #roots: string[];
  readonly #readErrors: ReadError[];
  readonly #problems: Problem[] = [];
  readonly #counts: Counts = { files: 0, bytes: 0, sessions: 0, human_turns: 0, evidence: 0 };
  readonly #projectBySession = new Map<string, string>();

  /** `transcriptPaths` limits the scan to those transcripts and their subagents. */
  constructor(context: MineContext, fromStart: boolean, transcriptPaths?: readonly string[]) {
    const { home, offline } = context;
    this.#context = context;
    this.#fromStart = fromStart;
    const roots = offline ? [{ path: getProjectsRoot(context), format: null }] : listTranscriptRoots(context);
    this.#roots = roots.map(({ path }) => path);
    ({ files: this.files, errors: this.#readErrors } = discoverTranscripts(roots, transcriptPaths));
    this.projects = openProjectRegistry(home);
    this.promptFilter = new PromptFilter(home);
    this.#exclusion = new Exclusion(context.config.exclude_projects, this.projects.known, context.userHome);
    // Records inode ids and remotes before a rename can hide them.
    const directoriesWithoutInode = Object.entries(this.projects.known).flatMap(([path, { inode }]) =>
      inode === undefined ? [path] : [],
    );
    for (const directory of [...directoriesWithoutInode, ...this.#exclusion.listDirectories()])
      this.projects.getIdentity(directory);
    const { cursors, isCorrupt } = readCursors(home);
    for (const { sessions, project } of cursors.values()) {
      if (project !== null) for (const session of sessions) this.#projectBySession.set(session, project);
    }
    this.cursors = fromStart ? new Map() : cursors;
    this.hasCursorChanges = isCorrupt;
    if (isCorrupt && !fromStart) this.#problems.push(createCursorsRebuiltProblem(getCursorsPath(home)));
  }

  /** `onActivity` receives the new activity, one chunk at a time. */
  async run(
    onActivity: (activity: Activity[]) => void,
    { arePatternsDue, onEvidence, activityOnly }: ScanOptions = {},
  ): Promise<MiningSummary> {
    const jobs = listDueJobs(this.files, this.cursors)
      .filter(({ file }) => !this.#isOutOfScope(file))
      .map((job) => ({ ...job, activityOnly }));
    const isIncremental = this.#context.isIncremental && jobs.length <= MAX_INCREMENTAL_JOBS;
    const mode = this.#fromStart ? 'from-start' : isIncremental ? 'incremental' : 'full';
    const aggregator =
      jobs.length > 0 || arePatternsDue ? new MiningAggregator(this.#context.home, mode, this.#counts) : null;
    if (aggregator)
      await this.#mineJobs(jobs, aggregator, (activity) => {
        onActivity(activity);
        if (onEvidence && aggregator.evidenceCount >= MAX_BUFFERED_EVIDENCE)
          onEvidence(this.promptFilter.filterEvidence(aggregator.drainEvidence()));
      });
    const evidence = this.promptFilter.filterEvidence(aggregator?.finish((project) => this.#isIncluded(project)) ?? []);
    const sessions = [...(aggregator?.sessions.values() ?? [])];
    return { evidence, sessions, problems: this.#collectProblems(), counts: this.#counts, roots: this.#roots };
  }

  async #mineJobs(
    jobs: MiningJob[],
    aggregator: MiningAggregator,
    onActivity: (activity: Activity[]) => void,
  ): Promise<void> {
    const locator = new OccurrenceLocator(this.projects.known);
    let finishedCount = 0;
    let sessions = new Set<string>();
    const { config, userHome } = this.#context;
    const entries = config.exclude_projects;
    const exclusion = entries.length > 0 ? { entries, known: this.projects.known, userHome } : undefined;
    for await (const [job, chunk] of mineFiles(jobs.map((dueJob) => ({ ...dueJob, exclusion })))) {
      // Without a cursor, the transcript is read again by the next run.
      if (!this.#checkRepositoryAccess(chunk)) continue;
      const project = this.#resolveProject(chunk);
      const isExcluded =
        project !== null && this.#exclusion.hasDirectory(chunk.metadata.cwd ?? '', chunk.metadata.remote);
      for (const session of chunk.result.sessions.keys()) sessions.add(session);
      if (project === null) this.#countSkippedChunk(chunk);
      else if (!isExcluded && this.#isIncluded(project)) {
        this.promptFilter.filterResult(chunk.result, project);
        locator.locateOccurrences(chunk.result, project);
        onActivity(aggregator.add(chunk.result, project));
      }
      if (chunk.result.counts['dropped.line_too_long']) {
        this.#readErrors.push({ path: job.file.path, kind: 'line_too_long', cause: LINE_TOO_LONG });
      }
      if (chunk.endState === null) continue;
      if (isExcluded && this.#isIncluded(project)) addCount(this.#counts, 'dropped.excluded_transcript');
      else this.#updateCursor(job, chunk.endState, project, sessions);
      sessions = new Set();
      this.#context.progress?.(`Read ${++finishedCount} of ${jobs.length} transcripts`);
    }
  }

  /** Reports a denied access to the transcript's repository. False if its project is unknown for that reason. */
  #checkRepositoryAccess({ metadata: { cwd, remote }, endState }: ResultChunk): boolean {
    if (cwd === null || this.#isOwnDirectory(cwd)) return true;
    const { denial } = this.projects.getIdentity(cwd, remote);
    if (denial && endState) this.#readErrors.push({ path: cwd, kind: 'repository_unreadable', cause: denial.message });
    return !denial?.isGuess;
  }

  // An agent that runs inside our home was started by us.
  #isOwnDirectory(cwd: string): boolean {
    return `${cwd}/`.startsWith(`${this.#context.home.root}/`);
  }

  #resolveProject({ metadata: { session, cwd, remote } }: ResultChunk): string | null {
    if (cwd === null || this.#isOwnDirectory(cwd)) return null;
    const project = this.#projectBySession.get(session) ?? this.projects.resolve(cwd, remote);
    this.#projectBySession.set(session, project);
    return project;
  }

  #countSkippedChunk({ metadata, result }: ResultChunk): void {
    for (const [key, amount] of Object.entries(result.counts)) addCount(this.#counts, key, amount);
    if (result.sessions.size > 0) addCount(this.#counts, metadata.cwd ? 'dropped.own_run' : 'dropped.no_folder');
  }

  #updateCursor(
    { file, from }: MiningJob,
    endState: NonNullable<ResultChunk['endState']>,
    project: string | null,
    sessionIds: Set<string>,
  ): void {
    if ('error' in endState) {
      if (endState.error !== 'ENOENT')
        this.#readErrors.push({ path: file.path, kind: 'unreadable', cause: endState.error });
      return;
    }
    const sessions = [...new Set([...(this.cursors.get(file.path)?.sessions ?? []), ...sessionIds])];
    const cursor: Cursor = { size: file.size, modified: file.modified, ...endState, sessions, project };
    if (endState.drift !== null && endState.drift !== 'none') cursor.misread_by = INSTALLATION_ID;
    // An out-of-scope transcript retains its offset. Storing `project` avoids opening the file again.
    const unreadFields = { size: -1, offset: from?.offset ?? 0, fingerprint: from?.fingerprint ?? '', drift: null };
    const isRead = project === null || this.#isIncluded(project);
    this.cursors.set(file.path, isRead ? cursor : { ...cursor, ...unreadFields });
    if (isRead) addCount(this.#counts, 'files');
    this.hasCursorChanges = true;
  }

  #isIncluded(project: string): boolean {
    const { config, slugs } = this.#context;
    return isSelected(slugs ?? config.scopes, project) && !this.#exclusion.hasProject(project);
  }

  #isOutOfScope({ path }: TranscriptFile): boolean {
    const project = this.cursors.get(path)?.project;
    return typeof project === 'string' && !this.#isIncluded(project);
  }

  #collectProblems(): Problem[] {
    const includedFiles = this.files.filter((file) => !this.#isOutOfScope(file));
    const outOfScopeCount = this.files.length - includedFiles.length;
    if (outOfScopeCount > 0) addCount(this.#counts, 'dropped.out_of_scope', outOfScopeCount);
    for (const { kind } of this.#readErrors) if (kind !== 'line_too_long') addCount(this.#counts, `dropped.${kind}`);
    const unmatched = this.#exclusion.listUnmatchedEntries([...this.#projectBySession.values()]);
    return [
      ...this.#problems,
      ...(unmatched.length > 0 ? [describeUnmatchedExclusions(unmatched)] : []),
      ...(this.files.length === 0 ? [createNoTranscriptsProblem(this.#roots)] : []),
      ...(outOfScopeCount > 0 && !includedFiles.some(({ path }) => this.cursors.get(path)?.project)
        ? [createEmptyScopeProblem()]
        : []),
      ...listDriftProblems(includedFiles, this.cursors),
      ...summarizeReadErrors(this.#readErrors),
    ];
  }
}
