import type { SessionMetadata, ToolCallEvent } from '../../domain/event.ts';
import type { EventCallback, TranscriptReader } from '../agent.ts';
import {
  asCount,
  asFields,
  asId,
  asList,
  asText,
  asTime,
  type JsonFields,
  NO_TIME,
  parseValue,
} from '../transcripts/fields.ts';
import { extractElements, isAgentMessage, splitMessage } from '../transcripts/message-tags.ts';
import { classifyResult, extractUserFeedback, normalizeCalls } from './calls.ts';
import { isExpandedCommand } from './command-templates.ts';
import { isHeadlessSession } from './headless.ts';

const USER_SHELL_MARKER = 'The following tool was executed by the user';

/** Reads the lines that `database.ts` builds. The record id of a human turn starts with its message id and `#`, or equals it. */
export class OpenCodeReader implements TranscriptReader {
  readonly #metadata: SessionMetadata;
  readonly #emit: EventCallback;
  #configDirectory = '';
  #timestamp = NO_TIME;
  /** The id of the last prompt, if it was a shell command of the user. Its reply contains that command as a call. */
  #userShellMessageId: string | null = null;

  /** True after a reply that was interrupted or that called a tool, until the next prompt. */
  #isTurnOpen = false;

  constructor(metadata: SessionMetadata, emit: EventCallback) {
    this.#metadata = metadata;
    this.#emit = emit;
  }

  read(record: JsonFields): void {
    if (record.type === 'session') return this.#readHeader(record);
    const id = asId(record.id);
    const message = asFields(record.data);
    if (record.type !== 'message' || id === null) return this.#emit({ kind: 'unknown_record' });
    const parts = asList(record.parts)
      .map(asFields)
      .map((part) => ({ ...asFields(part.data), id: part.id }));
    const createdMs = asCount(asFields(message.time).created);
    this.#timestamp = (createdMs > 0 && asTime(new Date(createdMs).toJSON())) || this.#timestamp;
    this.#metadata.currentCwd = asText(record.cwd) || this.#metadata.currentCwd;
    if (message.role === 'user') this.#readPrompt(id, parts);
    else if (message.role === 'assistant') this.#readReply(id, message, parts);
    else this.#emit({ kind: 'unknown_record' });
  }

  flush(): void {}

  #readHeader(header: JsonFields): void {
    this.#metadata.session = asId(header.id) ?? this.#metadata.session;
    this.#metadata.cwd = asText(header.cwd) || null;
    this.#metadata.isInteractive =
      header.isSubagent !== true && !isHeadlessSession(parseValue(asText(header.permission)));
    this.#configDirectory = asText(header.configDirectory);
    if (header.isKnownVersion === false) this.#emit({ kind: 'unknown_version' });
  }

  #readPrompt(id: string, parts: JsonFields[]): void {
    const textParts = parts.filter(({ type }) => type === 'text');
    const isUserShell = textParts.some(({ synthetic, text }) => synthetic === true && text === USER_SHELL_MARKER);
    this.#userShellMessageId = isUserShell ? id : null;
    const isMidTurn = this.#isTurnOpen;
    this.#isTurnOpen = false;
    if (!this.#metadata.isInteractive) return this.#emit({ kind: 'other_prompt', from: 'program' });
    const submittedParts = textParts.filter(({ synthetic, ignored }) => !synthetic && !ignored);
    const command = submittedParts.map(({ metadata }) => asFields(metadata).dreamingCommand).find(Boolean);
    if (command) {
      const { name, args } = asFields(command);
      return this.#emitHumanTurn(id, asText(args), `Typed after the command /${asText(name)}`, isMidTurn);
    }
    const text = submittedParts.map((part) => asText(part.text)).join('\n');
    const isGenerated =
      isAgentMessage(text) || isExpandedCommand(text, this.#metadata.cwd ?? '/', this.#configDirectory);
    this.#emitHumanTurn(id, isGenerated ? '' : text, null, isMidTurn);
  }

  #readReply(id: string, message: JsonFields, parts: JsonFields[]): void {
    if (message.parentID === this.#userShellMessageId) return;
    this.#isTurnOpen = message.error !== undefined || message.finish === 'tool-calls';
    const isComplete = asFields(message.time).completed !== undefined;
    for (const part of parts) {
      const record = asId(part.id) ?? id;
      const text = asText(part.text);
      if (part.type === 'tool') this.#readToolPart(id, record, part);
      // A compaction's summary repeats earlier turns.
      else if (part.type === 'text' && text !== '' && isComplete && message.summary !== true)
        this.#emit({ kind: 'agent_text', record: () => record, at: this.#timestamp, text: () => text });
    }
    if (!isComplete || !message.tokens) return;
    const { input, output, reasoning, cache } = asFields(message.tokens);
    const { read, write } = asFields(cache);
    this.#emit({
      kind: 'usage',
      reply: id,
      tokens: [asCount(input), asCount(output) + asCount(reasoning), asCount(read), asCount(write)],
    });
  }

  #readToolPart(messageId: string, partId: string, part: JsonFields): void {
    const tool = asText(part.tool);
    const state = asFields(part.state);
    if (state.status === 'pending' || state.status === 'running') return;
    const args = asFields(state.input);
    const calls = normalizeCalls(tool, args).map(
      (call, index): ToolCallEvent => ({
        kind: 'call',
        record: index === 0 ? partId : `${partId}#${index}`,
        at: this.#timestamp,
        ...call,
        ...(asText(args.workdir) && { cwd: asText(args.workdir) }),
      }),
    );
    for (const call of calls) {
      this.#emit(call);
      // With an unknown status, the missing results show as schema drift.
      if (state.status !== 'completed' && state.status !== 'error') continue;
      this.#emit({ kind: 'result', call, outcome: classifyResult(tool, state), output: () => extractOutput(state) });
    }
    if (!this.#metadata.isInteractive) return;
    const record = `${messageId}#${partId}`;
    const feedback = extractUserFeedback(asText(state.error));
    if (feedback)
      this.#emitHumanTurn(
        record,
        feedback,
        `The person refused this call. ${calls[0]?.tool ?? tool}: ${calls[0]?.input ?? ''}`,
      );
    if (tool === 'question')
      this.#readAnswers(record, asList(args.questions), asList(asFields(state.metadata).answers));
  }

  #readAnswers(record: string, questions: readonly unknown[], answerLists: readonly unknown[]): void {
    for (const [index, answers] of answerLists.entries()) {
      const { question, options } = asFields(questions[index]);
      const labels = new Set(asList(options).map((option) => asFields(option).label));
      const typedAnswers = asList(answers).filter((answer) => !labels.has(answer));
      if (typedAnswers.length === 0) this.#emit({ kind: 'other_prompt', from: 'menu' });
      else this.#emitHumanTurn(`${record}#${index}`, typedAnswers.map(asText).join('\n'), asText(question));
    }
  }

  #emitHumanTurn(record: string, text: string, about: string | null, isMidTurn = true): void {
    const { typed, quoted } = splitMessage(text);
    if (typed + quoted === '') this.#emit({ kind: 'other_prompt', from: 'client' });
    else
      this.#emit({ kind: 'human', record, at: this.#timestamp, typed, quoted, about, ...(isMidTurn && { isMidTurn }) });
  }
}

/** The plugin appends notes to an output, and OpenCode stores them. An error that consists of notes is a refusal. */
function extractOutput({ status, error, output }: JsonFields): string {
  return status === 'error' ? asText(error) : extractElements(asText(output), 'dreaming-notes').rest.trimEnd();
}
