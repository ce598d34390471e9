import { addCount, type Counts } from '../base/collections.ts';
import type { HomePaths } from '../base/paths.ts';
import type { Activity, Session } from '../domain/activity.ts';
import { type Evidence, mergeDuplicateEvidence, type Occurrence, sortByFirstOccurrence } from '../domain/evidence.ts';
import { containsActivityRecord, readActivity, extendSession } from '../evidence/activity.ts';
import { readAnalyzedKeys, readForgottenIds, getOccurrenceKey } from '../evidence/ledger.ts';
import { iterateWaitingRows, readQueue } from '../evidence/queue.ts';
import type { MiningResult } from './mining-result.ts';
import { CrossSessionPatterns } from './patterns.ts';
import { UsageTotals } from './usage.ts';

const TOKEN_COUNT_KEYS = ['input_tokens', 'output_tokens', 'cache_read_tokens', 'cache_write_tokens'] as const;

/**
 * `from-start` counts records that earlier runs mined as new. `incremental` reads the stored activity only if a
 * transcript repeats some of it, and so finds no patterns across sessions.
 */
export type AggregationMode = 'from-start' | 'full' | 'incremental';

/** Aggregates the mining results of all files, and deduplicates them by record id. */
export class MiningAggregator {
  readonly sessions = new Map<string, Session>();
  readonly #home: HomePaths;
  readonly #counts: Counts;
  #evidence: Evidence[] = [];
  readonly #knownRecords = new Set<string>();
  readonly #knownOccurrenceKeys: Set<string>;
  readonly #isForgottenId: (id: string) => boolean;
  readonly #patterns = new CrossSessionPatterns();
  readonly #usage = new UsageTotals();
  readonly #pullRequests = new Set<string>();
  #hasStoredActivity: boolean;

  constructor(home: HomePaths, mode: AggregationMode, counts: Counts) {
    this.#home = home;
    this.#counts = counts;
    this.#isForgottenId = readForgottenIds(home);
    this.#knownOccurrenceKeys = mode === 'from-start' ? new Set() : readAnalyzedKeys(home);
    this.#hasStoredActivity = mode !== 'incremental';
    if (mode === 'from-start') return;
    for (const row of mode === 'incremental' ? readQueue(home, { recentOnly: true }) : iterateWaitingRows(home)) {
      for (const key of listOccurrenceKeys(row)) this.#knownOccurrenceKeys.add(key);
    }
    if (mode === 'full') this.#loadStoredActivity();
  }

  /** Returns the new activity in `result`. It is not retained here, because the total can be large. */
  add(result: MiningResult, project: string): Activity[] {
    for (const [key, amount] of Object.entries(result.counts)) addCount(this.#counts, key, amount);
    this.#usage.add(result.usage);
    for (const url of result.pullRequests) this.#pullRequests.add(url);
    for (const [id, session] of result.sessions) {
      if (!this.#isForgottenId(id))
        this.sessions.set(id, extendSession(this.sessions.get(id), { ...session, project }));
    }
    for (const row of result.evidence) this.#addEvidence({ ...row, project });
    // Rows that are already stored, as in a fork or after a crash, come first in a transcript.
    const [firstRow] = result.activity;
    if (!this.#hasStoredActivity && firstRow && containsActivityRecord(this.#home, firstRow))
      this.#loadStoredActivity();
    const acknowledgements = new Set(result.acknowledgements);
    return result.activity.filter((row) => {
      row.project = project;
      const isNew = !this.#isForgotten(row) && this.#registerActivity(row);
      if (isNew && row.kind === 'prompt' && acknowledgements.has(row.record)) this.#countAcknowledgement();
      return isNew;
    });
  }

  get evidenceCount(): number {
    return this.#evidence.length;
  }

  /** Returns and counts the evidence that was added since the previous call, oldest first. */
  drainEvidence(): Evidence[] {
    const evidence = mergeDuplicateEvidence(sortByFirstOccurrence(this.#evidence));
    for (const { kind } of evidence) addCount(this.#counts, `evidence.${kind}`);
    addCount(this.#counts, 'evidence', evidence.length);
    addCount(this.#counts, 'repeats', this.#evidence.length - evidence.length);
    this.#evidence = [];
    return evidence;
  }

  /** Returns the remaining evidence, oldest first, and finalizes the counts. */
  finish(isIncluded: (project: string) => boolean): Evidence[] {
    const patterns = this.#hasStoredActivity ? this.#patterns.listTopEvidence() : [];
    for (const row of patterns) if (isIncluded(row.project)) this.#addEvidence(row);
    const evidence = this.drainEvidence();
    const tokens = this.#usage.computeTotals();
    for (const [index, key] of TOKEN_COUNT_KEYS.entries()) addCount(this.#counts, key, tokens[index]);
    addCount(this.#counts, 'sessions', this.sessions.size);
    addCount(this.#counts, 'pr_links', this.#pullRequests.size);
    return evidence;
  }

  #addEvidence(row: Evidence): void {
    const isTurn = row.kind === 'human_turn';
    const keys = listOccurrenceKeys(row);
    if (row.sightings.some((occurrence) => this.#isForgotten(occurrence))) {
      addCount(this.#counts, 'dropped.forgotten');
    } else if (!keys.some((key) => this.#knownOccurrenceKeys.has(key))) {
      for (const key of keys) this.#knownOccurrenceKeys.add(key);
      this.#evidence.push({ ...row, id: keys[0] ?? '' });
      if (isTurn) addCount(this.#counts, 'human_turns');
    } else if (isTurn) {
      addCount(this.#counts, 'dropped.already_mined');
    }
  }

  #loadStoredActivity(): void {
    this.#hasStoredActivity = true;
    for (const row of readActivity(this.#home)) this.#registerActivity(row);
  }

  #registerActivity(row: Activity): boolean {
    if (this.#knownRecords.has(row.record)) return false;
    this.#knownRecords.add(row.record);
    if (row.kind === 'call') this.#patterns.add(row);
    return true;
  }

  #isForgotten({ session, record }: Occurrence): boolean {
    return this.#isForgottenId(session) || this.#isForgottenId(record);
  }

  #countAcknowledgement(): void {
    addCount(this.#counts, 'human_turns');
    addCount(this.#counts, 'dropped.acknowledgement');
  }
}

function listOccurrenceKeys({ kind, sightings }: Evidence): string[] {
  return sightings.map(({ record }) => getOccurrenceKey(kind, record));
}
