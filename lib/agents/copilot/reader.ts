import { createHashId } from '../../base/hash.ts';
import type { HumanTurn, SessionMetadata, TranscriptEvent } from '../../domain/event.ts';
import type { EventCallback, TranscriptReader } from '../agent.ts';
import { asCount, asFields, asId, asText, asTime, type JsonFields, NO_TIME } from '../transcripts/fields.ts';
import { splitMessage } from '../transcripts/message-tags.ts';
import { extractTypedAnswer, extractUserRequest, isInteractiveSystemPrompt } from './prompts.ts';
import { ToolCallTracker } from './tools.ts';

const SCHEMA_VERSION = 1;
const KNOWN_RECORD_TYPE =
  /^(?:assistant|external_tool|hook|mcp|model|permission|session|skill|subagent|system|tool|tool_search)\./;
// Each of these follows the system prompt of the preceding user message, if the client writes one.
const AFTER_SYSTEM_PROMPT = /^(?:abort|user\.message|assistant\..*|session\.(?:error|resume|shutdown))$/;

type Position = Pick<HumanTurn, 'record' | 'at'>;

/** Reads a session's `events.jsonl`, which also contains the events of its subagents. */
export class CopilotReader implements TranscriptReader {
  readonly #metadata: SessionMetadata;
  readonly #emitEvent: EventCallback;
  readonly #tools = new ToolCallTracker((event) => this.#emit(event));
  #timestamp = NO_TIME;
  /** A fork begins with copies of its parent's records, which are older than this. Null after the first newer one. */
  #startTime: string | null = null;
  /** True from the start or resumption of the session until it is known whether that run is interactive. */
  #isModePending = false;
  /** The prompt that waits for `#isModePending` to end. */
  #deferredPrompt: HumanTurn | null = null;
  /** The client submits the reason of a blocking stop hook as an unmarked user message. */
  readonly #stopHookReasons = new Set<string>();
  #isPromptRewritten = false;
  /** True from an aborted turn to the next prompt. */
  #isInterrupted = false;
  #hasUsageRecords = false;
  /** In an unknown format, generated prompts may be marked in a way that this reader misses, so it reads nothing. */
  #isKnownVersion = true;

  constructor(metadata: SessionMetadata, emit: EventCallback) {
    this.#metadata = metadata;
    this.#emitEvent = emit;
  }

  read(row: JsonFields): void {
    if (!this.#isKnownVersion) return;
    const type = asText(row.type);
    const data = asFields(row.data);
    const at = (this.#timestamp = asTime(row.timestamp) ?? this.#timestamp);
    const position = { record: asId(row.id) ?? createHashId(this.#metadata.session, type, at), at };
    const isSubagent = Boolean(row.agentId ?? data.parentToolCallId);
    if (this.#startTime !== null && at >= this.#startTime) this.#startTime = null;
    if (this.#deferredPrompt && !isSubagent && AFTER_SYSTEM_PROMPT.test(type)) this.#resolveMode();

    switch (type) {
      case 'tool.execution_start':
        return this.#tools.handleStart(data, position.record, at);
      case 'tool.execution_complete':
        return this.#tools.handleCompletion(data);
      case 'permission.completed':
        return this.#readPermissionResult(data, position);
      case 'human_response.recorded':
        return this.#readResponse(data, position);
      case 'session.usage_record':
        this.#hasUsageRecords = true;
        return this.#emitUsage(asFields(data.usage), position.record);
    }
    if (!isSubagent) this.#readMainAgentRecord(type, data, position);
    else if (type === 'user.message') this.#emit({ kind: 'other_prompt', from: 'program' });
  }

  // A deferred prompt stays deferred: the next read replays it, followed by the record that decides its authorship.
  flush(): void {}

  #readMainAgentRecord(type: string, data: JsonFields, position: Position): void {
    switch (type) {
      case 'session.start':
        return this.#readStart(data);
      case 'session.resume':
        this.#isModePending = true;
        return this.#readContext(asFields(data.context));
      case 'session.context_changed':
        return this.#readContext(data);
      case 'system.message':
        if (!this.#isModePending || data.role !== 'system') return;
        this.#metadata.isInteractive = isInteractiveSystemPrompt(asText(data.content));
        return this.#resolveMode();
      case 'user.message':
        return this.#readPrompt(data, position);
      case 'assistant.message':
        return this.#readReply(data, position);
      case 'hook.end':
        return this.#readHookOutput(asFields(data.output), position);
      case 'abort':
        this.#isInterrupted = true;
        return;
      default:
        if (!KNOWN_RECORD_TYPE.test(type)) this.#emit({ kind: 'unknown_record' });
    }
  }

  #readStart(data: JsonFields): void {
    this.#isKnownVersion = data.version === SCHEMA_VERSION;
    if (!this.#isKnownVersion) this.#emitEvent({ kind: 'unknown_version' });
    const context = asFields(data.context);
    this.#metadata.session = asId(data.sessionId) ?? this.#metadata.session;
    this.#startTime = asTime(data.startTime);
    this.#isModePending = true;
    this.#readContext(context);
    const host = asText(context.repositoryHost);
    const repository = asText(context.repository);
    if (context.hostType === 'github' && host && repository) this.#metadata.remote = `https://${host}/${repository}`;
  }

  #readContext(context: JsonFields): void {
    const cwd = asText(context.cwd);
    if (cwd === '') return;
    this.#metadata.cwd ??= cwd;
    this.#metadata.currentCwd = cwd;
    this.#metadata.branch = asText(context.branch) || undefined;
  }

  #readPrompt(data: JsonFields, position: Position): void {
    const content = asText(data.content);
    const isGenerated =
      (data.source ?? 'user') !== 'user' ||
      data.isAutopilotContinuation === true ||
      this.#stopHookReasons.has(content.trim());
    const sentText = this.#isPromptRewritten ? '' : asText(data.transformedContent);
    this.#isPromptRewritten = false;
    const parts = isGenerated ? null : extractUserRequest(content, sentText);
    if (!parts) return this.#emit({ kind: 'other_prompt', from: 'client' });
    const isMidTurn = this.#isInterrupted || data.delivery === 'steering';
    this.#isInterrupted = false;
    const turn: HumanTurn = { kind: 'human', ...position, ...parts, about: null, isMidTurn };
    if (!this.#isModePending) this.#emitTurn(turn);
    else if (this.#startTime === null) this.#deferredPrompt = turn;
  }

  #resolveMode(): void {
    if (this.#deferredPrompt) this.#emitTurn(this.#deferredPrompt);
    this.#deferredPrompt = null;
    this.#isModePending = false;
  }

  #readReply(data: JsonFields, { record, at }: Position): void {
    const text = asText(data.content);
    if (text !== '') this.#emit({ kind: 'agent_text', record: () => record, at, text: () => text });
    if (!this.#hasUsageRecords && asCount(data.outputTokens) > 0) this.#emitUsage(data, record);
  }

  #readHookOutput(output: JsonFields, position: Position): void {
    if (output.modifiedPrompt ?? output.modifiedTransformedPrompt) this.#isPromptRewritten = true;
    const reason = asText(output.reason).trim();
    if (output.decision !== 'block' || reason === '') return;
    this.#stopHookReasons.add(reason);
    // `splitMessage` removes Dreaming's own request.
    const text = splitMessage(reason).typed;
    if (text !== '') this.#emit({ kind: 'hook_error', ...position, text });
  }

  #readPermissionResult(data: JsonFields, position: Position): void {
    const { kind, feedback } = asFields(data.result);
    if (kind === 'cancelled') this.#tools.cancelCall(data.toolCallId);
    if (kind === 'denied-interactively-by-user' && (data.decisionSource ?? 'human_response') === 'human_response')
      this.#emitAnswer(asText(feedback), this.#tools.getCallInput(data.toolCallId), position);
  }

  #readResponse(data: JsonFields, position: Position): void {
    if (data.actor !== 'human_response') return;
    const response = asFields(data.response);
    const answer = extractTypedAnswer(response);
    const question = asText(response.message ?? response.question ?? response.summary);
    if (answer === '') this.#emit({ kind: 'other_prompt', from: 'menu' });
    else this.#emitAnswer(answer, question || null, position);
  }

  #emitAnswer(text: string, about: string | null, position: Position): void {
    const parts = extractUserRequest(text, '');
    if (parts) this.#emitTurn({ kind: 'human', ...position, ...parts, about, isMidTurn: true });
  }

  #emitTurn(turn: HumanTurn): void {
    this.#emit(this.#metadata.isInteractive ? turn : { kind: 'other_prompt', from: 'program' });
  }

  // `inputTokens` includes the cached ones.
  #emitUsage(usage: JsonFields, reply: string): void {
    const cacheReadTokens = asCount(usage.cacheReadTokens);
    const cacheWriteTokens = asCount(usage.cacheWriteTokens);
    const uncachedTokens = Math.max(0, asCount(usage.inputTokens) - cacheReadTokens - cacheWriteTokens);
    const outputTokens = asCount(usage.outputTokens);
    this.#emit({ kind: 'usage', reply, tokens: [uncachedTokens, outputTokens, cacheReadTokens, cacheWriteTokens] });
  }

  /** Drops the events of copied records, which are mined in the parent session. */
  #emit(event: TranscriptEvent): void {
    if (this.#startTime === null) this.#emitEvent(event);
  }
}
