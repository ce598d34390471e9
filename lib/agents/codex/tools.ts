import type { ToolCallEvent } from '../../domain/event.ts';
import type { EventCallback } from '../agent.ts';
import type { NormalizedCall } from '../tool-call.ts';
import { asCount, asId, asText, type JsonFields } from '../transcripts/fields.ts';
import { parseArguments, unwrapShellCommand, normalizeCalls } from './calls.ts';
import { createExitOutput, type ToolOutput, parseToolOutput } from './outputs.ts';

const MAX_BUFFERED_CHARS = 100_000;
const DEFAULT_YIELD_TIME_MS = 10_000;
const YIELD_TIME = /\byield_time_ms"?:\s*(\d+)/g;

interface PendingCall {
  events: ToolCallEvent[];
  /** The output that was received while the call was running. */
  partialOutput: string;
  /** For a script that prints no status: the time at which it stops waiting for a command, in epoch milliseconds. */
  yieldDeadlineMs?: number;
}

/** Joins calls to their results, which can be in an output, in an event, or in the output of a later poll. */
export class CodexCallTracker {
  readonly #emit: EventCallback;
  readonly #pendingCalls = new Map<string, PendingCall>();
  /** Maps a running process or script, and each call that polls it, to the id of the call that started it. */
  readonly #originCallIds = new Map<string, string>();
  readonly #completedIds = new Set<string>();
  #scriptCallId: string | null = null;

  constructor(emit: EventCallback) {
    this.#emit = emit;
  }

  handleCall(item: JsonFields, at: string): void {
    const id = asId(item.call_id);
    const name = asId(item.name) ?? 'unknown';
    if (id === null) return;
    if (name === 'exec') this.#scriptCallId = id;
    const args = parseArguments(item);
    if (name !== 'write_stdin' && name !== 'wait') {
      const call = this.#emitCalls(id, normalizeCalls(name, args), at, asText(args.workdir));
      if (name === 'exec') call.yieldDeadlineMs = Date.parse(at) + findYieldTimeMs(asText(args.input));
      return;
    }
    const { session_id, cell_id } = args;
    const runningId = name === 'wait' ? `cell ${asText(cell_id)}` : `session ${asCount(session_id)}`;
    const originCallId = this.#originCallIds.get(runningId);
    if (originCallId) this.#originCallIds.set(id, originCallId);
  }

  handleOutput(item: JsonFields, at: string): void {
    const callId = asText(item.call_id);
    const id = this.#originCallIds.get(callId) ?? callId;
    this.#originCallIds.delete(callId);
    const call = this.#pendingCalls.get(id);
    if (!call) return;
    const output = parseToolOutput(item.output, call.partialOutput);
    if (output.runningId === null) {
      const mayBeRunning =
        output.outcome === 'unknown' &&
        call.events[0]?.tool === 'Bash' &&
        Date.parse(at) >= (call.yieldDeadlineMs ?? Infinity);
      return this.#emitResults(id, mayBeRunning ? { ...output, outcome: 'unfinished' } : output);
    }
    this.#originCallIds.set(output.runningId, id);
    call.partialOutput = output.text.length > MAX_BUFFERED_CHARS ? '' : output.text;
  }

  /** `item` is an `exec_command_end` event or a `CommandExecution` item. It takes precedence over the call's output. */
  handleCommandEnd(item: JsonFields, at: string): void {
    const id = asId(item.call_id ?? item.id);
    if (id === null || this.#completedIds.has(id) || /user_shell|interaction/.test(asText(item.source))) return;
    if (!this.#pendingCalls.has(id)) this.#replaceScript(id, item, at);
    const text = asText(item.aggregated_output);
    if (item.status === 'in_progress') return;
    const exitCode = typeof item.exit_code === 'number' ? item.exit_code : Number(item.status === 'failed');
    this.#emitResults(id, item.status === 'declined' ? { outcome: 'refused', text } : createExitOutput(exitCode, text));
  }

  // A command with an unknown `id` was run by a script, and is more precise than the call parsed from the script's text.
  #replaceScript(id: string, item: JsonFields, at: string): void {
    if (this.#scriptCallId !== null) this.#emitResults(this.#scriptCallId, { outcome: 'cancelled', text: '' });
    this.#emitCalls(
      id,
      [{ tool: 'Bash', input: unwrapShellCommand(item.command) }],
      at,
      asText(item.cwd).replace(/^file:\/\//, ''),
    );
  }

  #emitCalls(id: string, normalizedCalls: NormalizedCall[], at: string, cwd: string): PendingCall {
    const calls = normalizedCalls.map(
      (normalizedCall, index): ToolCallEvent => ({
        kind: 'call',
        record: index === 0 ? id : `${id}#${index}`,
        at,
        ...normalizedCall,
        ...(cwd && { cwd }),
      }),
    );
    for (const call of calls) this.#emit(call);
    const pendingCall = { events: calls, partialOutput: '' };
    this.#pendingCalls.set(id, pendingCall);
    return pendingCall;
  }

  #emitResults(id: string, { outcome, text }: Pick<ToolOutput, 'outcome' | 'text'>): void {
    for (const [index, call] of (this.#pendingCalls.get(id)?.events ?? []).entries()) {
      // A failed patch counts as one failure, regardless of its file count.
      const callOutcome = index > 0 && outcome === 'failed' ? 'cancelled' : outcome;
      this.#emit({ kind: 'result', call, outcome: callOutcome, output: () => text });
    }
    this.#pendingCalls.delete(id);
    this.#completedIds.add(id);
  }
}

/** The shortest time after which a command of `script` returns while it is still running. */
function findYieldTimeMs(script: string): number {
  // `parseToolOutput` detects a printed session id, so its absence means that the command exited.
  if (script.includes('SESSION_ID=')) return Infinity;
  const yieldTimes = Array.from(script.matchAll(YIELD_TIME), ([, milliseconds]) => Number(milliseconds));
  return yieldTimes.length > 0 ? Math.min(...yieldTimes) : DEFAULT_YIELD_TIME_MS;
}
