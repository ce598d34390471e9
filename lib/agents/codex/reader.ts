import { createHashId } from '../../base/hash.ts';
import type { SessionMetadata } from '../../domain/event.ts';
import type { EventCallback, TranscriptReader } from '../agent.ts';
import {
  asCount,
  asFields,
  asId,
  asText,
  asTime,
  type JsonFields,
  NO_TIME,
  extractTextBlocks,
} from '../transcripts/fields.ts';
import { type MessageParts, splitMessage } from '../transcripts/message-tags.ts';
import { extractTypedAnswers } from './answers.ts';
import { parseArguments } from './calls.ts';
import { extractUserRequest } from './prompts.ts';
import { CodexCallTracker } from './tools.ts';

const METADATA_RECORD_TYPE = /^(?:turn_context|world_state|compacted|token_usage_record|inter_agent_communication\w*)$/;
// Threads that another thread or a schedule opens in the app. The user can continue them.
const PROGRAM_THREAD_SOURCES = new Set(['subagent', 'automation']);
const IMPORTED_TURN_PREFIX = 'external-import-';
const UUID_V7 = /^[\da-f]{8}-[\da-f]{4}-7/;
// A fork writes the records of its parent's history at most this far apart.
const MAX_REPLAY_GAP_MS = 2000;

export class CodexReader implements TranscriptReader {
  readonly #metadata: SessionMetadata;
  readonly #emit: EventCallback;
  readonly #tools: CodexCallTracker;
  #threadId: string | null = null;
  #timestamp = NO_TIME;
  /** The end of the replay of a parent's history, in epoch milliseconds. Null outside a replay. */
  #replayEndMs: number | null = null;
  /** The arguments of each `request_user_input` call that has no output yet. */
  readonly #questionsByCallId = new Map<string, JsonFields>();
  /** For each prompt that is not rolled back, the record ids of the human turns from it to the next prompt. */
  readonly #turnIdsByPrompt: string[][] = [];
  #isReviewing = false;
  /** True within a turn that was copied from another agent's transcript, where it is mined with its authorship. */
  #isImportedTurn = false;
  #isNextPromptGenerated = false;
  /** True from an aborted turn to the next human turn. */
  #isInterrupted = false;
  #lastPrompt = { format: '', text: '' };
  #totalTokens = 0;

  constructor(metadata: SessionMetadata, emit: EventCallback) {
    this.#metadata = metadata;
    this.#emit = emit;
    this.#tools = new CodexCallTracker(emit);
  }

  read(record: JsonFields): void {
    const payload = asFields(record.payload);
    if (record.type === 'turn_context') this.#metadata.currentCwd = asText(payload.cwd) || this.#metadata.currentCwd;
    if (isIgnoredRecord(record.type, payload.type)) return;
    this.#timestamp = asTime(record.timestamp) ?? this.#timestamp;
    if (record.type === 'session_meta') this.#readSessionMeta(payload);
    else if (this.#isReplay(payload)) return;
    else if (record.type === 'event_msg') this.#readEvent(payload);
    else if (record.type === 'response_item') this.#readResponseItem(payload);
    else this.#emit({ kind: 'unknown_record' });
  }

  flush(): void {}

  // The first `session_meta` identifies the file. A later one with a different id starts a replay.
  #readSessionMeta(meta: JsonFields): void {
    const isFirst = this.#threadId === null;
    if (isFirst ? asId(meta.forked_from_id) : meta.id !== this.#threadId) {
      this.#replayEndMs = Date.parse(this.#timestamp) + MAX_REPLAY_GAP_MS;
    }
    if (!isFirst) return;
    const threadSpawn = asFields(asFields(asFields(meta.source).subagent).thread_spawn);
    const isSubagent = typeof meta.source === 'object' && meta.source !== null;
    const rootSessionId = meta.session_id === meta.id ? null : asId(meta.session_id);
    const parentId = isSubagent
      ? (rootSessionId ?? asId(meta.parent_thread_id) ?? asId(threadSpawn.parent_thread_id))
      : null;
    this.#threadId = asId(meta.id);
    this.#metadata.session = parentId ?? this.#threadId ?? this.#metadata.session;
    this.#metadata.cwd = asText(meta.cwd) || null;
    this.#metadata.currentCwd = asText(meta.cwd) || undefined;
    this.#metadata.branch = asText(asFields(meta.git).branch) || undefined;
    this.#metadata.remote = asText(asFields(meta.git).repository_url) || null;
    this.#isNextPromptGenerated = PROGRAM_THREAD_SOURCES.has(asText(meta.thread_source));
    const isUserThread = (meta.thread_source ?? 'user') === 'user' || this.#isNextPromptGenerated;
    this.#metadata.isInteractive = !isSubagent && meta.source !== 'exec' && meta.source !== 'mcp' && isUserThread;
  }

  // Replayed records have new timestamps but retain their turn ids, which sort by creation time.
  #isReplay(payload: JsonFields): boolean {
    if (this.#replayEndMs === null) return false;
    const turnId = asText(payload.turn_id);
    const threadId = this.#threadId ?? '';
    const hasSortableIds = UUID_V7.test(turnId) && UUID_V7.test(threadId);
    if (hasSortableIds ? turnId >= threadId : Date.parse(this.#timestamp) > this.#replayEndMs) this.#replayEndMs = null;
    else if (hasSortableIds) this.#replayEndMs = Date.parse(this.#timestamp) + MAX_REPLAY_GAP_MS;
    return this.#replayEndMs !== null;
  }

  #readEvent(event: JsonFields): void {
    const item = asFields(event.item);
    switch (event.type === 'item_completed' ? item.type : event.type) {
      case 'task_started':
      case 'turn_started':
        this.#isImportedTurn = asText(event.turn_id).startsWith(IMPORTED_TURN_PREFIX);
        return;
      case 'thread_rolled_back':
        return this.#rollBack(asCount(event.num_turns));
      case 'user_message':
        return this.#emitPrompt('event', asText(event.message));
      case 'UserMessage':
        return this.#emitPrompt('item', extractTextBlocks(item.content).join('\n'));
      case 'agent_message':
        return this.#emitReply(asText(event.message));
      case 'AgentMessage':
        return this.#emitReply(extractTextBlocks(item.content ?? item.text).join('\n'));
      case 'exec_command_end':
        return this.#tools.handleCommandEnd(event, this.#timestamp);
      case 'CommandExecution':
        return this.#tools.handleCommandEnd(item, this.#timestamp);
      case 'token_count':
        return this.#emitUsage(asFields(event.info));
      case 'entered_review_mode':
      case 'EnteredReviewMode':
        this.#isReviewing = true;
        return;
      case 'exited_review_mode':
      case 'ExitedReviewMode':
      case 'turn_aborted':
        this.#isReviewing = false;
        this.#isInterrupted = event.type === 'turn_aborted';
    }
  }

  #rollBack(promptCount: number): void {
    const records = this.#turnIdsByPrompt.splice(Math.max(0, this.#turnIdsByPrompt.length - promptCount)).flat();
    this.#lastPrompt = { format: '', text: '' };
    if (records.length > 0) this.#emit({ kind: 'rewind', records });
  }

  #readResponseItem(item: JsonFields): void {
    if (this.#isImportedTurn) return;
    if (item.name === 'request_user_input') this.#questionsByCallId.set(asText(item.call_id), parseArguments(item));
    else if (item.type === 'function_call_output') this.#emitAnswers(item);
    if (item.type === 'function_call' || item.type === 'custom_tool_call')
      this.#tools.handleCall(item, this.#timestamp);
    else if (asText(item.type).endsWith('_call_output')) this.#tools.handleOutput(item, this.#timestamp);
  }

  #emitPrompt(format: string, message: string): void {
    // Some versions write both forms of one prompt.
    const isDuplicate = this.#lastPrompt.format !== format && this.#lastPrompt.text === message;
    this.#lastPrompt = isDuplicate ? { format: '', text: '' } : { format, text: message };
    if (isDuplicate) return;
    this.#turnIdsByPrompt.push([]);
    const isFromProgram = !this.#metadata.isInteractive || this.#isNextPromptGenerated;
    this.#isNextPromptGenerated = false;
    if (isFromProgram) return this.#emit({ kind: 'other_prompt', from: 'program' });
    const parts = this.#isReviewing || this.#isImportedTurn ? null : extractUserRequest(message);
    if (parts) this.#emitHumanTurn(message, parts, null);
    else this.#emit({ kind: 'other_prompt', from: 'client' });
  }

  #emitAnswers(item: JsonFields): void {
    const callId = asText(item.call_id);
    const args = this.#questionsByCallId.get(callId);
    this.#questionsByCallId.delete(callId);
    if (!args || !this.#metadata.isInteractive) return;
    for (const { question, text } of extractTypedAnswers(args, item.output))
      this.#emitHumanTurn(question + text, splitMessage(text), question);
  }

  #emitHumanTurn(message: string, parts: MessageParts, about: string | null): void {
    const record = createRecordId(this.#threadId, this.#timestamp, message);
    this.#turnIdsByPrompt.at(-1)?.push(record);
    const isMidTurn = about !== null || this.#isInterrupted;
    this.#isInterrupted = false;
    this.#emit({ kind: 'human', record, at: this.#timestamp, ...parts, about, ...(isMidTurn && { isMidTurn }) });
  }

  #emitReply(text: string): void {
    if (text === '' || this.#isImportedTurn) return;
    const threadId = this.#threadId;
    const at = this.#timestamp;
    this.#emit({ kind: 'agent_text', record: () => createRecordId(threadId, at, text), at, text: () => text });
  }

  #emitUsage(info: JsonFields): void {
    const totalTokens = asCount(asFields(info.total_token_usage).total_tokens);
    if (totalTokens === 0 || totalTokens === this.#totalTokens) return;
    this.#totalTokens = totalTokens;
    const lastUsage = asFields(info.last_token_usage);
    const cachedTokens = asCount(lastUsage.cached_input_tokens);
    const uncachedTokens = Math.max(0, asCount(lastUsage.input_tokens) - cachedTokens);
    const reply = `${this.#threadId} ${totalTokens}`;
    this.#emit({ kind: 'usage', reply, tokens: [uncachedTokens, asCount(lastUsage.output_tokens), cachedTokens, 0] });
  }
}

// Rollouts have no record ids. This hash is unaffected by archiving and compression.
function createRecordId(threadId: string | null, at: string, text: string): string {
  return createHashId(threadId, at, text);
}

function isIgnoredRecord(type: unknown, payloadType: unknown): boolean {
  return type === 'response_item'
    ? payloadType === 'reasoning' || payloadType === 'message'
    : METADATA_RECORD_TYPE.test(asText(type));
}
