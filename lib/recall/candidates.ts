import type { HookEventData } from '../agents/hook-event.ts';
import { countBy } from '../base/collections.ts';
import type { ExportedEntry } from '../text/export-block.ts';
import { tokenizeTopic } from '../text/function-words.ts';
import { mayMatch } from '../triggers/prefilter.ts';
import { findRanks, type IndexFile } from './index-file.ts';
import { getPrefilterText, MIN_SHARED_WORDS } from './match.ts';

// A line that exceeds the remaining budget is skipped in favour of a later one.
const SPARE_START_CANDIDATES = 60;

/** What a session knows before it reads the index. */
export interface CandidateContext {
  readExportedEntries(): readonly ExportedEntry[];
  /** The keys of the learnings that were delivered with no user present. */
  readUnattendedKeys(): ReadonlySet<string>;
  /** The `lastStatedSeq` at the session's start. */
  readStartSeq(): number;
}

/** Returns the ranks of all learnings that the response to `event` may deliver, announce or report as exported. */
export function findCandidates(event: HookEventData, context: CandidateContext, file: IndexFile): number[] {
  if (event.kind === 'start') return [...findTopRanks(context, file), ...findTurnCandidates(context, file)];
  const { checks } = file.header;
  if (event.kind === 'stop') return checks.flatMap(({ check, rank }) => (check.kind === 'require_after' ? rank : []));
  if (event.kind === 'result' && event.isSuccess) return [];
  const text = getPrefilterText(event.kind === 'prompt' ? event : event.call);
  const matchRanks = findAnchorRanks(text, file);
  if (event.kind === 'result') return matchRanks;
  if (event.kind === 'call')
    return [...matchRanks, ...checks.flatMap(({ callLiterals, rank }) => (mayMatch(callLiterals, text) ? rank : []))];
  return [
    ...matchRanks,
    ...findKeywordRanks(event.text, file),
    ...findStatedRanks(context.readStartSeq(), file),
    ...file.readColumn('promptAnnouncementRanks'),
    ...findTurnCandidates(context, file),
  ];
}

function findTopRanks(context: CandidateContext, { header, readLearning }: IndexFile): number[] {
  let remainingCount = header.max_results + SPARE_START_CANDIDATES + context.readExportedEntries().length;
  const ranks: number[] = [];
  for (let rank = 0; rank < header.learningCount && remainingCount > 0; rank++) {
    const { scope, trigger } = readLearning(rank);
    if (!scope && trigger?.matcher.kind !== 'phrase_set') remainingCount--;
    ranks.push(rank);
  }
  return ranks;
}

function findAnchorRanks(text: string, { readColumn }: IndexFile): number[] {
  const { words, ranks } = readColumn('anchors');
  if (ranks === '') return [];
  const indexes = findRanks(words.split(' '), (word) => text.includes(word));
  const rankLists = indexes.length > 0 ? ranks.split(' ') : [];
  return indexes.flatMap((index) => rankLists[index]?.split(',').map(Number) ?? []);
}

function findKeywordRanks(prompt: string, { readColumn }: IndexFile): number[] {
  const terms = [...new Set(tokenizeTopic(prompt))];
  if (terms.length < MIN_SHARED_WORDS) return [];
  const pattern = new RegExp(` (?:${terms.map((term) => RegExp.escape(term)).join('|')})(?= [^#]*#(\\d+))`, 'g');
  const sharedCounts = countBy(readColumn('keywords').matchAll(pattern), ([, rank = '']) => rank);
  return Object.entries(sharedCounts).flatMap(([rank, count]) => (count >= MIN_SHARED_WORDS ? Number(rank) : []));
}

function findStatedRanks(startSeq: number, { readColumn, readLearning }: IndexFile): number[] {
  const ranks = readColumn('statedRanks');
  const endIndex = ranks.findIndex((rank) => (readLearning(rank).statedSeq ?? 0) <= startSeq);
  return endIndex < 0 ? ranks : ranks.slice(0, endIndex);
}

function findTurnCandidates(context: CandidateContext, { readColumn }: IndexFile): number[] {
  const findMembers = (name: 'markIds' | 'keys', values: ReadonlySet<string>): number[] =>
    values.size > 0 ? findRanks(readColumn(name), (value) => values.has(value)) : [];
  return [
    ...findMembers('markIds', new Set(context.readExportedEntries().map(({ id }) => id))),
    ...findMembers('keys', context.readUnattendedKeys()),
  ];
}
