// Reconstructs from finished Claude Code transcripts the hook invocations that their sessions would have caused.
import { globSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ClaudeReader } from '../../lib/agents/claude/reader.ts';
import { asFields, asList, asText, extractTextBlocks, type JsonFields } from '../../lib/agents/transcripts/fields.ts';
import { readFirstCwd } from '../../lib/recall/first-cwd.ts';

export interface HookInvocation {
  timeMs: number;
  session: string;
  /** The transcript lines that were written since the session's previous invocation. */
  lines: string[];
  /** The hook's input, without the fields that identify the session. */
  payload: JsonFields;
  /** For a human turn, the `uuid` of its record. */
  turn?: string;
}
type RecordHook = Pick<HookInvocation, 'payload' | 'turn'>;

/**
 * Returns the invocations of all sessions, oldest first. Each session's first `cwd` is replaced by `checkout`: the
 * original clones shared a git remote, which made them one project, but they do not exist here.
 */
export function readHistory(projectsRoot: string, checkout: string): HookInvocation[] {
  return globSync('*/*.jsonl', { cwd: projectsRoot })
    .sort()
    .flatMap((name) => readSession(join(projectsRoot, name), checkout))
    .sort((left, right) => left.timeMs - right.timeMs);
}

function readSession(path: string, checkout: string): HookInvocation[] {
  const firstCwd = readFirstCwd(path);
  if (!firstCwd) return [];
  const session = basename(path, '.jsonl');
  const lines = readFileSync(path, 'utf8').replaceAll(firstCwd, checkout).split('\n').filter(Boolean);
  const records = lines.map((line) => asFields(JSON.parse(line)));
  const listHooks = createHookLister(session, records);
  const invocations: HookInvocation[] = [];
  let timeMs = Date.parse(asText(records.find(({ timestamp }) => timestamp)?.timestamp));
  let writtenCount = 0;
  const addInvocation = (hook: RecordHook, lineCount: number): void => {
    invocations.push({ ...hook, timeMs, session, lines: lines.slice(writtenCount, lineCount) });
    writtenCount = lineCount;
  };
  addInvocation({ payload: { hook_event_name: 'SessionStart', source: 'startup' } }, 0);
  for (const [index, record] of records.entries()) {
    timeMs = Math.max(timeMs, Date.parse(asText(record.timestamp)) || 0);
    for (const hook of listHooks(record)) addInvocation(hook, index + 1);
  }
  addInvocation({ payload: { hook_event_name: 'SessionEnd' } }, lines.length);
  return invocations;
}

/** The returned function must be called with each of `records`, in order. */
function createHookLister(session: string, records: readonly JsonFields[]): (record: JsonFields) => RecordHook[] {
  const finalReplies = findFinalReplies(records);
  const callsById = new Map(records.flatMap((record) => listBlocks(record, 'tool_use')).map((call) => [call.id, call]));
  const prompts: { record: string; text: string }[] = [];
  const reader = new ClaudeReader({ session, cwd: null, remote: null, isInteractive: true }, (event) => {
    if (event.kind === 'human') prompts.push({ record: event.record, text: `${event.typed}\n${event.quoted}`.trim() });
  });
  return (record) => {
    reader.read(record);
    const hooks: RecordHook[] = [
      ...listBlocks(record, 'tool_result').map((result) => ({
        payload: createResultPayload(callsById.get(result.tool_use_id) ?? {}, result),
      })),
      ...prompts.splice(0).map(({ record: turn, text: prompt }) => ({
        payload: { hook_event_name: 'UserPromptSubmit', prompt },
        turn,
      })),
    ];
    if (record.subtype === 'compact_boundary')
      hooks.push({ payload: { hook_event_name: 'SessionStart', source: 'compact' } });
    if (finalReplies.has(record)) hooks.push({ payload: { hook_event_name: 'Stop' } });
    return hooks;
  };
}

/** The replies that end a turn. A turn that was interrupted during a tool call has none. */
function findFinalReplies(records: readonly JsonFields[]): Set<JsonFields> {
  const messages = records.filter(({ type }) => type === 'user' || type === 'assistant');
  return new Set(
    messages.filter((record, index) => {
      const next = messages[index + 1] ?? {};
      const isContinued = next.type === 'assistant' || listBlocks(next, 'tool_result').length > 0;
      return record.type === 'assistant' && listBlocks(record, 'tool_use').length === 0 && !isContinued;
    }),
  );
}

function createResultPayload(call: JsonFields, result: JsonFields): JsonFields {
  const output = extractTextBlocks(result.content).join('\n');
  const outcome = result.is_error
    ? { hook_event_name: 'PostToolUseFailure', error: output }
    : { hook_event_name: 'PostToolUse', tool_response: output };
  return { ...outcome, tool_name: call.name, tool_input: call.input };
}

function listBlocks(record: JsonFields, type: string): JsonFields[] {
  return asList(asFields(record.message).content)
    .map(asFields)
    .filter((block) => block.type === type);
}
