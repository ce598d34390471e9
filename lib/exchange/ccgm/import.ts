import { basename, dirname, join } from 'node:path';
import glob from 'fast-glob';
import * as z from 'zod';
import { DreamError } from '../../base/errors.ts';
import { readText } from '../../base/read.ts';
import type { Context } from '../../domain/context.ts';
import type { Proposal } from '../../domain/proposal.ts';
import { recordNegativeDecision } from '../../proposals/decisions.ts';
import { isForgottenContent, isForgottenOccurrence, listForgets } from '../../learnings/forgotten.ts';
import { runTransaction, type StoreWriter } from '../../learnings/transact.ts';
import { saveProposals } from '../../proposals/storage.ts';
import {
  type ImportReport,
  type ImportedLearning,
  importLearnings,
  assertDirectory,
  type SkippedItem,
} from '../import-learnings.ts';
import { createProjectResolver, type ProjectResolver } from '../import-projects.ts';
import { readRows } from '../rows.ts';
import { replayRows } from './replay.ts';
import { convertProposalRow } from './proposals.ts';
import { toLocalId, proposalRowSchema, storeRowSchema } from './rows.ts';

const STORE_FILES = ['{,*/,learnings/*/}learnings.jsonl', '{,*/,learnings/*/}agents/*.jsonl'];
const PROPOSAL_FILES = ['{proposals/,dreaming/proposals/}*.jsonl{,.gz}', '[0-9][0-9][0-9][0-9]-*.jsonl{,.gz}'];

/** `directory` is CCGM's learnings root, its dreaming directory, or their common parent. */
export function importCcgm(context: Context, directory: string): ImportReport {
  assertDirectory(directory);
  const findFiles = (patterns: string[]): string[] => glob.sync(patterns, { cwd: directory, absolute: true }).sort();
  const [storeFiles, proposalFiles] = [findFiles(STORE_FILES), findFiles(PROPOSAL_FILES)];
  if (storeFiles.length + proposalFiles.length === 0) {
    throw new DreamError(
      'not_found',
      `${directory} contains no CCGM learnings or proposals.`,
      'Name ~/.claude, ~/.claude/learnings or ~/.claude/dreaming.',
    );
  }
  const skipped: SkippedItem[] = [];
  const resolveProject = createProjectResolver(context);
  const incoming = [...Map.groupBy(storeFiles, getProjectDirectory)].flatMap(([projectDirectory, files]) => {
    const project = resolveProject(projectDirectory, basename(projectDirectory));
    if (typeof project === 'string') return readProject(project, projectDirectory, files, skipped);
    skipped.push(project);
    return [];
  });
  const { report, pending } = runTransaction(context, (writer) => {
    const importReport = importLearnings(context, writer, incoming, skipped);
    return {
      report: importReport,
      pending: readPendingProposals(writer, proposalFiles, resolveProject, importReport.skipped),
    };
  });
  const saved = new Set(saveProposals(context.home, [...pending.keys()]));
  for (const [proposal, source] of pending) {
    if (!saved.has(proposal))
      report.skipped.push({ source, reason: 'already_imported', message: 'It is already pending.' });
  }
  return { ...report, proposals: saved.size };
}

function getProjectDirectory(file: string): string {
  return basename(dirname(file)) === 'agents' && basename(file) !== 'learnings.jsonl'
    ? dirname(dirname(file))
    : dirname(file);
}

function readProject(
  project: string,
  directory: string,
  files: readonly string[],
  skipped: SkippedItem[],
): ImportedLearning[] {
  // The legacy file comes first: of two rows with one id, the first counts.
  const ordered = files.toSorted(
    (left, right) => Number(dirname(left) !== directory) - Number(dirname(right) !== directory),
  );
  const rows = ordered.flatMap((file) => readRows(file, storeRowSchema, skipped));
  const quarantinePath = join(directory, '.quarantine.jsonl');
  const quarantineRows =
    readText(quarantinePath) === null
      ? []
      : readRows(quarantinePath, z.object({ line_id: z.string().nullish() }), skipped);
  if (skipped.some(({ source }) => source === quarantinePath)) {
    skipped.push({
      source: directory,
      reason: 'quarantined',
      message: `Any of its learnings may be listed in ${quarantinePath}, which cannot be read.`,
    });
    return [];
  }
  const quarantined = new Set(quarantineRows.map(({ line_id }) => toLocalId(line_id ?? '')));
  return replayRows(project, rows, skipped).filter(({ source, learning }) => {
    if (quarantined.has(learning.id)) skipped.push({ source, reason: 'quarantined', message: 'CCGM quarantined it.' });
    return !quarantined.has(learning.id);
  });
}

/** Maps each pending proposal to its source location. A rejected one is recorded as rejected, so that it is not proposed again. */
function readPendingProposals(
  writer: StoreWriter,
  files: readonly string[],
  resolveProject: ProjectResolver,
  skipped: SkippedItem[],
): Map<Proposal, string> {
  const pending = new Map<Proposal, string>();
  const forgets = listForgets(writer.store.transactions);
  const isForgotten = ({ project, created_at, lesson, evidence }: Proposal): boolean =>
    [{ project, at: created_at }, ...evidence].some((occurrence) => isForgottenOccurrence(forgets, occurrence)) ||
    (lesson !== null && isForgottenContent(forgets, lesson.content));
  for (const row of files.flatMap((file) => readRows(file, proposalRowSchema, skipped))) {
    const project = resolveProject(row.location, row.project);
    const proposal =
      typeof project === 'string' ? convertProposalRow({ ...row, project }, writer.store, writer.now) : project;
    if ('reason' in proposal) skipped.push(proposal);
    else if (writer.store.getDecision(proposal.id))
      skipped.push({ source: row.location, reason: 'decided', message: 'It was decided already.' });
    else if (isForgotten(proposal))
      skipped.push({ source: row.location, reason: 'forgotten', message: 'It was erased with `dream forget`.' });
    else if (row.status === 'pending') pending.set(proposal, row.location);
    else {
      recordNegativeDecision(writer, proposal, { fate: 'rejected', reason: 'by_person' }, { actor: 'person' });
      skipped.push({
        source: row.location,
        reason: 'rejected',
        message: 'You rejected it, and it stays out here too.',
      });
    }
  }
  return pending;
}
