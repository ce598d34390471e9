import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createHashId } from '../base/hash.ts';
import { readJson, writeJson } from '../base/json.ts';
import type { HomePaths } from '../base/paths.ts';
import { listFileNames } from '../base/read.ts';
import { createAgeCalculator } from '../journal/clock-readings.ts';
import { type EvalRecord, evalRecordSchema } from '../domain/eval-record.ts';
import type { ErasureScope } from '../domain/erasure.ts';
import { findLastPassedEval, findLastConclusiveEval } from './gate.ts';

const RETENTION_DAYS = 60;
const MAX_RETAINED_EVALS = 60;
const DAY_PREFIX_LENGTH = '2027-01-31-'.length;

export function getEvalDirectory(home: HomePaths, id: string): string {
  return join(home.evals, id);
}

export function getArtifactsDirectory(home: HomePaths, id: string): string {
  return join(getEvalDirectory(home, id), 'runs');
}

export function saveEval(home: HomePaths, record: EvalRecord): void {
  writeJson(join(getEvalDirectory(home, record.id), 'results.json'), record);
}

/** Oldest first. An id is a day and a ULID, and only the ULID gives the creation order if `DREAM_NOW` is set. */
export function readEvals(home: HomePaths): EvalRecord[] {
  return listFileNames(home.evals)
    .filter((name) => /^[\d-]{11}[0-9A-Z]{26}$/.test(name))
    .sort((left, right) => (left.slice(DAY_PREFIX_LENGTH) < right.slice(DAY_PREFIX_LENGTH) ? -1 : 1))
    .flatMap((id) => {
      const directory = getEvalDirectory(home, id);
      return (
        readJson(join(directory, 'results.json'), evalRecordSchema, `Delete ${directory}, then run \`dream eval\`.`) ??
        []
      );
    });
}

/** Deletes expired evals, except those that the gate depends on. Returns the number deleted. */
export function pruneEvals(home: HomePaths, now: Date): number {
  const records = readEvals(home);
  const getAgeDays = createAgeCalculator(home, now);
  const gateRecords = [findLastConclusiveEval(records), findLastPassedEval(records)];
  const expiredRecords = records.filter(
    (record, index) =>
      !gateRecords.includes(record) &&
      (index < records.length - MAX_RETAINED_EVALS || getAgeDays(record.at) > RETENTION_DAYS),
  );
  for (const { id } of expiredRecords) {
    // The record is deleted last, so that the next call finds the remaining files if this process is killed.
    removeDirectory(getArtifactsDirectory(home, id));
    removeDirectory(getEvalDirectory(home, id));
  }
  return expiredRecords.length;
}

/** Deletes the artifacts of each eval whose agents may have quoted one of `learnings`. Records contain only ids. */
export function forgetEvals(home: HomePaths, { learnings }: ErasureScope): void {
  removeScratchDirectories(home);
  for (const { id, status, rows } of readEvals(home)) {
    const wasDelivered = rows.some(({ delivered }) => delivered.some((learningId) => learnings.has(learningId)));
    // `delivered` covers neither the facts of the `full_context` arm nor the trials of an unfinished task.
    if (wasDelivered || status !== 'complete' || rows.some((row) => row.full_context))
      removeDirectory(getArtifactsDirectory(home, id));
  }
}

/** Creates a private temporary directory. Its prefix identifies `home`, for cleanup after a killed eval. */
export function createScratchDirectory(home: HomePaths): string {
  removeScratchDirectories(home);
  return realpathSync(mkdtempSync(join(tmpdir(), getScratchPrefix(home))));
}

export function removeScratchDirectories(home: HomePaths): void {
  const names = listFileNames(tmpdir()).filter((name) => name.startsWith(getScratchPrefix(home)));
  for (const name of names) removeDirectory(join(tmpdir(), name));
}

function getScratchPrefix(home: HomePaths): string {
  return `agent-work-${createHashId(home.root)}-`;
}

function removeDirectory(directory: string): void {
  rmSync(directory, { recursive: true, force: true });
}
