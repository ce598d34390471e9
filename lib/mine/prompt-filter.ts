import { join } from 'node:path';
import * as z from 'zod';
import { addCount } from '../base/collections.ts';
import { createHashId } from '../base/hash.ts';
import { readValidRows, writeJsonl } from '../base/jsonl.ts';
import type { HomePaths } from '../base/paths.ts';
import type { Activity, PromptActivity } from '../domain/activity.ts';
import type { Evidence } from '../domain/evidence.ts';
import { appendRetractedHashes, readRetractedHashes } from '../evidence/retractions.ts';
import { collapseWhitespace } from '../text/truncate.ts';
import type { MiningResult } from './mining-result.ts';

const RESUBMISSION_WINDOW_MS = 5 * 60_000;
const DAY_MS = 86_400_000;
const USER_PROMPT_RETENTION_MS = DAY_MS;
const AGENT_PROMPT_RETENTION_MS = 60 * DAY_MS;
// Shorter texts are equal by coincidence.
const MIN_COMPARED_BYTES = 20;
// Keeps the search linear when one text is typed in thousands of sessions.
const MAX_COMPARED_PROMPTS = 100;

// All strings are hashes. `text` is null below `MIN_COMPARED_BYTES`.
const userPromptSchema = z.object({
  record: z.string(),
  session: z.string(),
  project: z.string(),
  text: z.string().nullable(),
  time_ms: z.number(),
});
const agentPromptSchema = z.object({ agent_text: z.string(), time_ms: z.number() });
const storedPromptSchema = z.union([userPromptSchema, agentPromptSchema]);
type UserPrompt = z.infer<typeof userPromptSchema>;

/**
 * Removes the turns that are no statement of the user, where that shows only in a later record or in another
 * transcript: rewound turns, prompts that an agent wrote, and prompts that were resubmitted in another session.
 */
export class PromptFilter {
  /** Whether a turn was retracted that an earlier chunk or run may have stored. */
  hasLateRetractions = false;
  readonly #retractedHashes: Set<string>;
  readonly #newRetractedHashes: string[] = [];
  readonly #promptsByRecord = new Map<string, UserPrompt>();
  readonly #promptsBySession = new Map<string, UserPrompt[]>();
  readonly #promptsByText = new Map<string, UserPrompt[]>();
  /** The earliest time at which an agent wrote each text. */
  readonly #agentPromptTimes = new Map<string, number>();
  /** The ids of one result, each of which is looked up several times. */
  readonly #hashesById = new Map<string, string>();
  readonly #home: HomePaths;
  #hasChanges = false;

  constructor(home: HomePaths) {
    this.#home = home;
    this.#retractedHashes = readRetractedHashes(home);
    for (const row of readValidRows(getRecentPromptsPath(home), storedPromptSchema)) {
      if ('agent_text' in row) this.#agentPromptTimes.set(row.agent_text, row.time_ms);
      else this.#registerPrompt(row);
    }
  }

  isRetracted(record: string): boolean {
    return (
      this.#retractedHashes.size > 0 && this.#retractedHashes.has(this.#hashesById.get(record) ?? createHashId(record))
    );
  }

  /** Removes the retracted turns from `result`, in place. */
  filterResult(result: MiningResult, project: string): void {
    this.#hashesById.clear();
    const prompts = result.activity.filter((row) => row.kind === 'prompt');
    for (const record of result.rewoundRecords) {
      const isInResult = prompts.some((prompt) => prompt.record === record);
      this.#retract(createHashId(record), !isInResult);
    }
    for (const { text, at } of result.agentPrompts) this.#addAgentPrompt(hashText(text), Date.parse(at));
    for (const prompt of prompts) this.#addUserPrompt(prompt, project);

    const evidenceCount = result.evidence.length;
    result.activity = this.#removeRetractedPrompts(result.activity);
    result.evidence = this.#removeRetractedTurns(result.evidence);
    const droppedCount = evidenceCount - result.evidence.length;
    if (droppedCount > 0) addCount(result.counts, 'dropped.retracted_turn', droppedCount);
  }

  /** Filters `rows` that passed `filterResult` again, for the turns that were retracted since. */
  filterActivity(rows: Activity[]): Activity[] {
    return this.hasLateRetractions ? this.#removeRetractedPrompts(rows) : rows;
  }

  /** `filterActivity` for evidence. */
  filterEvidence(rows: Evidence[]): Evidence[] {
    return this.hasLateRetractions ? this.#removeRetractedTurns(rows) : rows;
  }

  #removeRetractedPrompts(rows: readonly Activity[]): Activity[] {
    return rows.filter(({ kind, record }) => kind !== 'prompt' || !this.isRetracted(record));
  }

  #removeRetractedTurns(rows: readonly Evidence[]): Evidence[] {
    return rows.flatMap((row) => {
      if (row.kind !== 'human_turn') return [row];
      const sightings = row.sightings.filter(({ record }) => !this.isRetracted(record));
      if (sightings.length === row.sightings.length) return [row];
      return sightings.length > 0 ? [{ ...row, sightings }] : [];
    });
  }

  save(now: Date): void {
    appendRetractedHashes(this.#home, this.#newRetractedHashes.splice(0));
    if (!this.#hasChanges) return;
    const userPrompts = [...this.#promptsByRecord.values()].filter(
      ({ time_ms }) => now.getTime() - time_ms <= USER_PROMPT_RETENTION_MS,
    );
    const agentPrompts = Array.from(this.#agentPromptTimes, ([agent_text, time_ms]) => ({
      agent_text,
      time_ms,
    })).filter(({ time_ms }) => now.getTime() - time_ms <= AGENT_PROMPT_RETENTION_MS);
    writeJsonl(getRecentPromptsPath(this.#home), [...userPrompts, ...agentPrompts]);
  }

  #hashId(id: string): string {
    return this.#hashesById.getOrInsertComputed(id, createHashId);
  }

  #addAgentPrompt(textHash: string | null, timeMs: number): void {
    if (textHash === null || (this.#agentPromptTimes.get(textHash) ?? Infinity) <= timeMs) return;
    this.#agentPromptTimes.set(textHash, timeMs);
    this.#hasChanges = true;
    for (const prompt of this.#promptsByText.get(textHash) ?? []) {
      if (this.#isAgentWritten(prompt)) this.#retract(prompt.record, true);
    }
  }

  #addUserPrompt({ record, session, text, at }: PromptActivity, project: string): void {
    const recordHash = this.#hashId(record);
    if (this.#promptsByRecord.has(recordHash) || this.#retractedHashes.has(recordHash)) return;
    const prompt: UserPrompt = {
      record: recordHash,
      session: this.#hashId(session),
      project: this.#hashId(project),
      text: hashText(text),
      time_ms: Date.parse(at),
    };
    if (this.#isAgentWritten(prompt) || this.#hasResubmissionPair(prompt)) return this.#retract(recordHash, false);
    this.#registerPrompt(prompt);
    this.#hasChanges = true;
  }

  #registerPrompt(prompt: UserPrompt): void {
    this.#promptsByRecord.set(prompt.record, prompt);
    this.#promptsBySession.getOrInsert(prompt.session, []).push(prompt);
    if (prompt.text !== null) this.#promptsByText.getOrInsert(prompt.text, []).push(prompt);
  }

  #isAgentWritten({ text, time_ms }: UserPrompt): boolean {
    return (this.#agentPromptTimes.get(text ?? '') ?? Infinity) < time_ms;
  }

  /** Whether `prompt` resubmits a registered prompt, or the reverse: transcripts can be read in either order. */
  #hasResubmissionPair(prompt: UserPrompt): boolean {
    const equalPrompts = this.#promptsByText.get(prompt.text ?? '')?.slice(-MAX_COMPARED_PROMPTS) ?? [];
    return equalPrompts.some(
      (other) =>
        (this.#isResubmission(other, prompt) || this.#isResubmission(prompt, other)) &&
        !this.#retractedHashes.has(other.record),
    );
  }

  // The user left the session of `original` at that prompt, and sent the prompt again in another session.
  #isResubmission(original: UserPrompt, copy: UserPrompt): boolean {
    const delayMs = copy.time_ms - original.time_ms;
    if (delayMs <= 0 || delayMs > RESUBMISSION_WINDOW_MS) return false;
    if (original.session === copy.session || original.project !== copy.project) return false;
    const sessionPrompts = this.#promptsBySession.get(original.session) ?? [];
    return !sessionPrompts.some(({ time_ms }) => time_ms > original.time_ms && time_ms <= copy.time_ms);
  }

  #retract(recordHash: string, mayBeStored: boolean): void {
    if (this.#retractedHashes.has(recordHash)) return;
    this.#retractedHashes.add(recordHash);
    this.#newRetractedHashes.push(recordHash);
    this.hasLateRetractions ||= mayBeStored || this.#promptsByRecord.has(recordHash);
  }
}

function hashText(text: string): string | null {
  return Buffer.byteLength(text) < MIN_COMPARED_BYTES ? null : createHashId(collapseWhitespace(text));
}

function getRecentPromptsPath(home: HomePaths): string {
  return join(home.state, 'recent-prompts.jsonl');
}
