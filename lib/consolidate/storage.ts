import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { decodeTime } from 'ulid';
import { DreamError } from '../base/errors.ts';
import { parseJson, readJson, writeJson } from '../base/json.ts';
import type { HomePaths } from '../base/paths.ts';
import { listFileNames, readText } from '../base/read.ts';
import { TEMP_SUFFIX } from '../base/write.ts';
import { createAgeCalculator } from '../journal/clock-readings.ts';
import {
  type ConsolidationDiff,
  type ConsolidationProposal,
  diffSchema,
  consolidationIdSchema,
  type ConsolidationRecord,
  consolidationRecordSchema,
} from '../domain/consolidation.ts';
import { getCreatedLearningId } from '../domain/proposal.ts';
import { type ErasureScope, isInErasureScope } from '../domain/erasure.ts';
import { loadConfig } from '../config/load.ts';
import { readRuns } from '../runs/storage.ts';

export function getDiffPath(home: HomePaths, id: string): string {
  return join(home.dreams, id, 'diff.json');
}

export function saveDiff(home: HomePaths, diff: ConsolidationDiff): void {
  writeJson(getDiffPath(home, diff.dream_id), diff);
}

export function saveConsolidationRecord(home: HomePaths, record: ConsolidationRecord): void {
  writeJson(getRecordPath(home, record.dream_id), record);
}

export function readDiff(home: HomePaths, id: string): ConsolidationDiff {
  const diff = readJson(getDiffPath(home, id), diffSchema, 'Run `dream consolidate` for a new diff.');
  if (diff) return diff;
  throw new DreamError(
    'no_diff',
    `Expected dream ${id} to have a diff.json, found none.`,
    'Run `dream consolidate` for a new diff.',
  );
}

/** Oldest first. A record in state `running` takes the state of its run, which detects a killed process. */
export function readConsolidationRecords(home: HomePaths): ConsolidationRecord[] {
  // Runs are read first: a run that ends in between has finalized its record by then.
  const runStates = new Map(readRuns(home).runs.map(({ id, state }) => [id, state]));
  const getRunState = (run: string): ConsolidationRecord['state'] => {
    const state = runStates.get(run) ?? readRuns(home).runs.find(({ id }) => id === run)?.state;
    return state === 'running' || state === 'aborted' ? state : 'interrupted';
  };
  return listConsolidationIds(home)
    .flatMap((id) => tryReadRecord(home, id) ?? [])
    .map((record) => (record.state === 'running' ? { ...record, state: getRunState(record.run) } : record));
}

/** Returns null for a missing or corrupt diff, so that an old diff cannot fail a run. */
export function tryReadDiff(home: HomePaths, id: string): ConsolidationDiff | null {
  const parsed = parseJson(readText(getDiffPath(home, id)) ?? '', diffSchema);
  return parsed.ok ? parsed.value : null;
}

/** Resolves `idPrefix`: a consolidation id, a unique id prefix, or `latest`. */
export function resolveConsolidationId(home: HomePaths, idPrefix: string): string {
  const prefix = idPrefix.trim().toUpperCase();
  const ids = listConsolidationIds(home);
  const matches = prefix === 'LATEST' ? ids.slice(-1) : ids.filter((id) => prefix !== '' && id.startsWith(prefix));
  const [firstMatch] = matches;
  if (firstMatch && matches.length === 1) return firstMatch;
  const fix = '`dream consolidate list` lists the retained dreams.';
  if (firstMatch)
    throw new DreamError(
      'ambiguous_id',
      `Expected the id prefix "${idPrefix}" to match one dream, got ${matches.length} matches.`,
      fix,
    );
  throw new DreamError('not_found', `Expected the id of a stored dream, got "${idPrefix}".`, fix);
}

/** Deletes consolidations older than `consolidation.retention_days`, and returns their count. */
export function pruneConsolidations(home: HomePaths, now: Date): number {
  const retentionDays = loadConfig(home).consolidation.retention_days;
  const getAgeDays = createAgeCalculator(home, now);
  const expiredIds = listConsolidationIds(home).filter((id) => {
    const startedAt = tryReadRecord(home, id)?.started_at ?? new Date(decodeTime(id)).toISOString();
    return getAgeDays(startedAt) > retentionDays;
  });
  for (const id of expiredIds) rmSync(join(home.dreams, id), { recursive: true, force: true });
  return expiredIds.length;
}

/** Removes `erasureScope` from every diff. Clears all summaries, since a model may mention any of its input. */
export function forgetConsolidations(home: HomePaths, erasureScope: ErasureScope): void {
  for (const id of listConsolidationIds(home)) {
    const record = tryReadRecord(home, id);
    const diff = tryReadDiff(home, id);
    const scope = `${diff?.scope}/`;
    const shouldDeleteDirectory =
      !record || !diff || [...erasureScope.projects].some((project) => scope.startsWith(`${project}/`));
    if (shouldDeleteDirectory) {
      rmSync(join(home.dreams, id), { recursive: true, force: true });
      continue;
    }
    const proposals = diff.proposals.filter((proposal) => !referencesErasedData(proposal, erasureScope));
    const input_sessions = diff.input_sessions.filter((session) => !erasureScope.sessions.has(session));
    saveDiff(home, { ...diff, proposals, input_sessions });
    saveConsolidationRecord(home, { ...record, summary: '', problems: [] });
    for (const tempFile of listFileNames(join(home.dreams, id), TEMP_SUFFIX)) rmSync(join(home.dreams, id, tempFile));
  }
}

function referencesErasedData(proposal: ConsolidationProposal, erasureScope: ErasureScope): boolean {
  const { id, targets, cites, evidence } = proposal;
  const learningIds = [getCreatedLearningId(id), ...cites, ...targets.map((target) => target.id)];
  return (
    learningIds.some((learningId) => erasureScope.learnings.has(learningId)) ||
    [proposal, ...evidence].some((part) => isInErasureScope(erasureScope, part))
  );
}

function listConsolidationIds(home: HomePaths): string[] {
  return listFileNames(home.dreams).filter((name) => consolidationIdSchema.safeParse(name).success);
}

function tryReadRecord(home: HomePaths, id: string): ConsolidationRecord | null {
  const parsed = parseJson(readText(getRecordPath(home, id)) ?? '', consolidationRecordSchema);
  return parsed.ok ? parsed.value : null;
}

function getRecordPath(home: HomePaths, id: string): string {
  return join(home.dreams, id, 'receipt.json');
}
