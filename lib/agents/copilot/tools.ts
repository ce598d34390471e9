import type { ToolCallEvent, ToolResultEvent } from '../../domain/event.ts';
import type { EventCallback } from '../agent.ts';
import { asFields, asId, asText, type JsonFields } from '../transcripts/fields.ts';
import { normalizeCalls } from './calls.ts';
import { formatCommandFailure, parseShellOutput, stripHookContext } from './outputs.ts';

type Outcome = ToolResultEvent['outcome'];

const MAX_BUFFERED_CHARS = 100_000;
const OUTCOMES_BY_ERROR_CODE = new Map<unknown, Outcome>([
  ['denied', 'refused'],
  ['rejected', 'refused'],
  ['aborted', 'cancelled'],
  ['cancelled', 'cancelled'],
]);

interface PendingCall {
  events: ToolCallEvent[];
  /** The output that was received while the command was running. */
  partialOutput: string;
}

/** Joins calls to their results. That of a background command is in the output of a later `read_bash` call. */
export class ToolCallTracker {
  readonly #emit: EventCallback;
  readonly #callsById = new Map<string, PendingCall>();
  readonly #callsByShellId = new Map<string, PendingCall>();

  constructor(emit: EventCallback) {
    this.#emit = emit;
  }

  /** Returns the input of the pending call `toolCallId`, or null if there is none. */
  getCallInput(toolCallId: unknown): string | null {
    return this.#callsById.get(asText(toolCallId))?.events[0]?.input || null;
  }

  /** `record` is the id of the event, because a provider may reuse a `toolCallId`. */
  handleStart(data: JsonFields, record: string, at: string): void {
    const toolCallId = asText(data.toolCallId);
    if (data.toolName === 'read_bash') {
      const runningCall = this.#callsByShellId.get(asText(asFields(data.arguments).shellId));
      if (runningCall) this.#callsById.set(toolCallId, runningCall);
      return;
    }
    const events = normalizeCalls(asId(data.toolName) ?? 'unknown', data.arguments).map(
      (call, index): ToolCallEvent => ({ kind: 'call', record: index ? `${record}#${index}` : record, at, ...call }),
    );
    for (const event of events) this.#emit(event);
    this.#callsById.set(toolCallId, { events, partialOutput: '' });
  }

  handleCompletion(data: JsonFields): void {
    const toolCallId = asText(data.toolCallId);
    const call = this.#callsById.get(toolCallId);
    if (!call) return;
    this.#callsById.delete(toolCallId);
    if (data.success === false) {
      const { code, message } = asFields(data.error);
      return this.#emitResults(call, OUTCOMES_BY_ERROR_CODE.get(code) ?? 'failed', asText(message));
    }
    const content = stripHookContext(asText(asFields(data.result).content));
    if (call.events[0]?.tool === 'Bash') this.#handleShellOutput(call, content, asFields(data.shellExecution).exitCode);
    else this.#emitResults(call, 'ok', content);
  }

  /** A call whose permission prompt is dismissed gets no completion. */
  cancelCall(toolCallId: unknown): void {
    const call = this.#callsById.get(asText(toolCallId));
    this.#callsById.delete(asText(toolCallId));
    if (call) this.#emitResults(call, 'cancelled', '');
  }

  #handleShellOutput(call: PendingCall, content: string, reportedExitCode: unknown): void {
    const output = parseShellOutput(content);
    const text = call.partialOutput + output.text;
    const exitCode = typeof reportedExitCode === 'number' ? reportedExitCode : output.exitCode;
    if (exitCode === 0) return this.#emitResults(call, 'ok', text);
    if (exitCode !== null) return this.#emitResults(call, 'failed', formatCommandFailure(exitCode, text));
    if (output.runningShellId === null) return this.#emitResults(call, 'unfinished', text);
    call.partialOutput = text.length > MAX_BUFFERED_CHARS ? '' : text;
    this.#callsByShellId.set(output.runningShellId, call);
    // The schema canary must see a result even if the command is never polled.
    this.#emit({ kind: 'result', call: null, outcome: 'unfinished', output: () => '' });
  }

  /** Empties `call.events`, so that a later poll of the same shell emits nothing. */
  #emitResults(call: PendingCall, outcome: Outcome, text: string): void {
    for (const [index, event] of call.events.splice(0).entries()) {
      // A failed patch counts as one failure, regardless of its file count.
      const callOutcome = index > 0 && outcome === 'failed' ? 'cancelled' : outcome;
      this.#emit({ kind: 'result', call: event, outcome: callOutcome, output: () => text });
    }
  }
}
