import { createHashId } from '../../base/hash.ts';
import type { LazyText, SessionMetadata, ToolCallEvent, ToolResultEvent } from '../../domain/event.ts';
import type { EventCallback, TranscriptReader } from '../agent.ts';
import {
  asFields,
  asId,
  asList,
  asText,
  asTime,
  type JsonFields,
  NO_TIME,
  extractTextBlocks,
} from '../transcripts/fields.ts';
import type { RawLine } from '../transcripts/lines.ts';
import { type MessageParts, splitMessage } from '../transcripts/message-tags.ts';
import {
  identifyAuthor,
  isHeadless,
  isClientGenerated,
  isSubmittedByUser,
  mayBeSdkEditor,
  parseSlashCommand,
} from './authorship.ts';
import { MessageQueue, type QueuedMessage } from './queue.ts';
import { type AssistantMessage, parseAssistantMessage } from './reply.ts';
import { extractAnswers, extractUserFeedback, classifyToolResult } from './results.ts';
import { RewindDetector } from './rewinds.ts';
import { parseLineFast, parseLocationFast, RECORD_PREFIX } from './fast-path.ts';

const METADATA_RECORD_TYPE =
  /^(?:progress|summary|last-prompt|mode|permission-mode|tools-used|cost-state|declined-call|tag|(?:file-history|api-request|agent|bridge|atis|worktree)\b.*|\w+-title)$/;

const INTERRUPTION_NOTICE = '[Request interrupted by user';

export class ClaudeReader implements TranscriptReader {
  readonly #metadata: SessionMetadata;
  readonly #emit: EventCallback;
  readonly #queue = new MessageQueue();
  readonly #rewinds = new RewindDetector();
  /** The calls that have no result yet. */
  readonly #pendingCalls = new Map<string, ToolCallEvent>();
  #timestamp = NO_TIME;
  #hasProgramPrompt = false;
  /** True from an interruption by the user to the next human turn. */
  #isInterrupted = false;

  constructor(metadata: SessionMetadata, emit: EventCallback) {
    this.#metadata = metadata;
    this.#emit = emit;
  }

  read(record: JsonFields): void {
    switch (record.type) {
      case 'assistant':
        return this.#readAssistantRecord(record);
      case 'user':
        return this.#readUserRecord(record);
      case 'attachment':
        return this.#readAttachment(record);
      case 'system':
        return this.#readSystemRecord(record);
      case 'queue-operation':
        return this.#readQueueOperation(record);
      case 'pr-link':
        return this.#emit({ kind: 'pr_link', url: asText(record.prUrl) });
      default:
        if (!METADATA_RECORD_TYPE.test(asText(record.type))) this.#emit({ kind: 'unknown_record' });
    }
  }

  flush(): void {
    this.#emitQueuedMessages(this.#queue.takeRemaining());
  }

  readFast(line: RawLine): boolean {
    const parsed = parseLineFast(line);
    // The fast path does not extract the session id.
    if (parsed === null || (parsed.kind === 'reply' && this.#metadata.cwd === null)) return false;
    if (parsed.kind === 'reply') {
      if (line[RECORD_PREFIX.length] === '"') this.#rewinds.markParentLink();
      if (parsed.content.calls.length > 0) this.#updateLocation(parseLocationFast(line));
      this.#emitReply(parsed);
    } else if (parsed.kind === 'success') {
      const call = this.#pendingCalls.get(parsed.callId) ?? null;
      if (call?.tool === 'AskUserQuestion') return false;
      this.#emitResult(call, parsed.timestamp, 'ok', parsed.output);
    }
    return true;
  }

  /** Updates the session metadata from `record`, and returns the record's id. */
  #updateMetadata(record: JsonFields): string {
    const metadata = this.#metadata;
    metadata.cwd ??= asText(record.cwd) || null;
    this.#updateLocation(record);
    if (record.sessionId !== metadata.session) metadata.session = asId(record.sessionId) ?? metadata.session;
    metadata.isInteractive = record.isSidechain !== true && !isHeadless(record);
    return this.#identifyRecord(record);
  }

  #updateLocation({ cwd, gitBranch }: JsonFields): void {
    this.#metadata.currentCwd = asText(cwd) || this.#metadata.currentCwd;
    this.#metadata.branch = asText(gitBranch) || undefined;
  }

  #identifyRecord(record: JsonFields): string {
    this.#timestamp = asTime(record.timestamp) ?? this.#timestamp;
    return (
      asId(record.uuid) ??
      createHashId(
        this.#metadata.session,
        this.#timestamp,
        record.type,
        extractTextBlocks(asFields(record.message).content),
      )
    );
  }

  #readAssistantRecord(record: JsonFields): void {
    // Session metadata changes only with a prompt.
    const id = this.#metadata.cwd === null ? this.#updateMetadata(record) : this.#identifyRecord(record);
    if (typeof record.parentUuid === 'string') this.#rewinds.markParentLink();
    const message = parseAssistantMessage(record, id);
    if (message.content.calls.length > 0) this.#updateLocation(record);
    this.#emitReply(message);
  }

  #emitReply({ record, timestamp, id, content, tokens }: AssistantMessage): void {
    this.#timestamp = asTime(timestamp) ?? this.#timestamp;
    const at = this.#timestamp;
    this.#emitQueuedMessages(this.#queue.takeAnswered(at));
    if (content.text) this.#emit({ kind: 'agent_text', record: () => record, at, text: content.text });
    for (const { id, tool, input, prompt } of content.calls) {
      const call: ToolCallEvent = { kind: 'call', record: id, at, tool, input };
      this.#pendingCalls.set(id, call);
      this.#emit(call);
      if (prompt) this.#emit({ kind: 'agent_prompt', text: prompt, at });
    }
    if (tokens) this.#emit({ kind: 'usage', reply: id, tokens });
  }

  #readUserRecord(record: JsonFields): void {
    const { content } = asFields(record.message);
    const results = asList(content).filter((block) => asFields(block).type === 'tool_result');
    for (const block of results) this.#readToolResult(record, asFields(block));
    const text = extractTextBlocks(content).join('\n');
    const startsTurn = results.length === 0;
    this.#isInterrupted ||= text.startsWith(INTERRUPTION_NOTICE);
    if (startsTurn && isSubmittedByUser(record, text)) this.#emitRewind(this.#rewinds.takeRewoundTurns(record));
    if (results.length === 0 && Array.isArray(content) && text === '')
      this.#emit({ kind: 'other_prompt', from: 'client' });
    else if (text !== '') this.#emitPrompt(record, this.#updateMetadata(record), text, startsTurn);
  }

  #readToolResult(record: JsonFields, block: JsonFields): void {
    const call = this.#pendingCalls.get(asText(block.tool_use_id)) ?? null;
    const output = extractTextBlocks(block.content).join('\n');
    this.#emitResult(call, record.timestamp, classifyToolResult(record, block, output), () => output);
    if (block.is_error === true) this.#emitFeedback(record, extractUserFeedback(record, output), call);
    else if (call?.tool === 'AskUserQuestion') this.#emitAnswers(record);
  }

  #emitResult(
    call: ToolCallEvent | null,
    timestamp: unknown,
    outcome: ToolResultEvent['outcome'],
    output: LazyText,
  ): void {
    if (call) this.#pendingCalls.delete(call.record);
    this.#timestamp = asTime(timestamp) ?? this.#timestamp;
    this.#emit({ kind: 'result', call, outcome, output });
  }

  #emitFeedback(record: JsonFields, feedback: string, call: ToolCallEvent | null): void {
    const id = feedback.trim() === '' ? null : this.#updateMetadata(record);
    const about = call ? `The person refused this call. ${call.tool}: ${call.input}` : 'The person refused a call.';
    if (id !== null && (!isHeadless(record) || record.feedbackTyped === true))
      this.#emitUserMessage(id, this.#timestamp, splitMessage(feedback), about);
  }

  #emitAnswers(record: JsonFields): void {
    const id = this.#updateMetadata(record);
    for (const [index, { question, text, isOption }] of extractAnswers(record).entries()) {
      if (isOption) {
        this.#emit({ kind: 'other_prompt', from: 'menu' });
        continue;
      }
      const parts = isHeadless(record) ? { typed: '', quoted: text } : splitMessage(text);
      const turnId = index === 0 ? id : `${id}#${index}`;
      this.#emitUserMessage(turnId, this.#timestamp, parts, question);
    }
  }

  #readAttachment(record: JsonFields): void {
    const attachment = asFields(record.attachment);
    if (attachment.type !== 'queued_command' || (attachment.commandMode ?? 'prompt') !== 'prompt') return;
    this.#emitPrompt(
      { ...record, ...attachment },
      this.#updateMetadata(record),
      extractTextBlocks(attachment.prompt).join('\n'),
      false,
    );
  }

  #readQueueOperation(record: JsonFields): void {
    const withdrawnMessages = this.#queue.applyOperation(record, asTime(record.timestamp) ?? this.#timestamp);
    this.#emitRewind(withdrawnMessages.map(createQueuedId));
  }

  #emitRewind(records: string[]): void {
    if (records.length > 0) this.#emit({ kind: 'rewind', records });
  }

  /** `startsTurn` is false for a message that arrived while the agent was working. */
  #emitPrompt(record: JsonFields, id: string, message: string, startsTurn: boolean): void {
    const parts = splitMessage(message);
    const { typed } = parts;
    const author = identifyAuthor(record, typed, this.#metadata.isInteractive);
    const emittedMessage = this.#queue.markDelivered(message);
    if (author === 'unknown') return;
    // A script usually sends one prompt. Later ones are evidence, but are not known to be user-authored.
    const isEditorFollowUp = author === 'program' && this.#hasProgramPrompt && mayBeSdkEditor(record);
    this.#hasProgramPrompt ||= author === 'program';
    if (author !== 'user' && !isEditorFollowUp) {
      if (emittedMessage) this.#emitRewind([createQueuedId(emittedMessage)]);
      return this.#emit({ kind: 'other_prompt', from: author });
    }
    const command = parseSlashCommand(typed);
    // Some versions give consecutive local commands the same parent.
    if (startsTurn && command?.args !== '') this.#rewinds.addBranchPoint(record);
    if (emittedMessage) return this.#rewinds.addTurn(createQueuedId(emittedMessage));
    const { typed: text, quoted } = command ? splitMessage(command.args) : parts;
    const isTyped = !isEditorFollowUp && record.promptSource !== 'suggestion_accepted';
    this.#emitUserMessage(
      id,
      this.#timestamp,
      isTyped ? { typed: text, quoted } : { typed: '', quoted: [text, quoted].join('\n').trim() },
      command && `Typed after the command ${command.name}`,
      !startsTurn || this.#isInterrupted,
    );
  }

  #emitQueuedMessages(messages: QueuedMessage[]): void {
    if (!this.#metadata.isInteractive) return;
    for (const message of messages)
      this.#emitUserMessage(createQueuedId(message), message.at, splitMessage(message.text), null);
  }

  #emitUserMessage(
    record: string,
    at: string,
    { typed, quoted }: MessageParts,
    about: string | null,
    isMidTurn = true,
  ): void {
    if (typed === '' && quoted === '') return this.#emit({ kind: 'other_prompt', from: 'client' });
    const parts = isClientGenerated(typed) ? { typed: '', quoted: typed } : { typed, quoted };
    this.#rewinds.addTurn(record);
    this.#isInterrupted = false;
    this.#emit({ kind: 'human', record, at, ...parts, about, ...(isMidTurn && { isMidTurn }) });
  }

  #readSystemRecord(record: JsonFields): void {
    const stopReasons = record.preventedContinuation === true ? [record.stopReason] : [];
    const text = [...asList(record.hookErrors), ...stopReasons].map(asText).join('\n').trim();
    if (text !== '')
      this.#emit({ kind: 'hook_error', record: this.#updateMetadata(record), at: this.#timestamp, text });
  }
}

function createQueuedId({ at, text }: QueuedMessage): string {
  return createHashId('queued', at, text);
}
