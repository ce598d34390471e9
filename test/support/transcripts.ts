import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { toJsonl } from '../../lib/base/jsonl.ts';
import { getTimeAfterDays, writeFile } from './sandbox.ts';

// Sessions start some hours before the first scheduled run, in a directory that resolves to the project `shop`.
const DEFAULT_START_TIME = getTimeAfterDays(-0.5);
const DEFAULT_CWD = '/home/dev/shop';
const REFUSAL =
  "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, the new_string was NOT written to the file).";

/** The base of the session builders. Each record is a second later than the one before. */
export function createTranscriptBuilder(at, getPath) {
  let time = Date.parse(at);
  const session = {
    rows: [],
    tick() {
      time += 1000;
      return new Date(time).toISOString();
    },
    /** Later records are written from this time on. */
    resumeAt(timestamp) {
      time = Date.parse(timestamp);
      return session;
    },
    raw(row) {
      session.rows.push(row);
      return session;
    },
    text: () => toJsonl(session.rows),
    /** Writes all records so far where the agent of `sandbox` keeps them. Call it again to let the file grow. */
    save: (sandbox) => writeFile(getPath(sandbox.agents), session.text()),
  };
  return session;
}

/**
 * A Claude Code transcript: `createClaudeSession({ id: 's1' }).user('Use pnpm').say('OK').bash('ls').save(sandbox)`.
 * With `subagent` (its id) it is a subagent's file of session `id`; with `headless`, a `claude -p` run.
 */
export function createClaudeSession({
  id = randomUUID(),
  cwd = DEFAULT_CWD,
  at = DEFAULT_START_TIME,
  subagent = '',
  headless = false,
} = {}) {
  const name = subagent ? join(id, 'subagents', `agent-${subagent}.jsonl`) : `${id}.jsonl`;
  const session = createTranscriptBuilder(at, (agents) =>
    join(agents.claudeProjects, cwd.replace(/[^a-zA-Z0-9]/g, '-'), name),
  );
  const createId = (prefix) => `${prefix}${id}-${subagent || 'main'}-${session.rows.length}`;
  const record = (body, extra = {}) =>
    session.raw({
      parentUuid: session.rows.findLast((row) => row.uuid)?.uuid ?? null,
      isSidechain: subagent !== '',
      ...body,
      uuid: createId(''),
      timestamp: session.tick(),
      userType: 'external',
      ...extra,
      entrypoint: extra.entrypoint ?? (headless ? 'sdk-cli' : 'cli'),
      cwd: extra.cwd ?? cwd,
      sessionId: id,
      version: '2.1.200',
      gitBranch: 'main',
    });
  const userRow = (content, extra) => record({ type: 'user', message: { role: 'user', content } }, extra);
  const addReply = (block, message = {}) => {
    const usage = {
      input_tokens: 10,
      cache_creation_input_tokens: 30,
      cache_read_input_tokens: 500,
      output_tokens: 20,
    };
    const common = { model: 'claude-sonnet-5-6', id: createId('msg_'), type: 'message', role: 'assistant' };
    return record({ message: { ...common, content: [block], usage, ...message }, type: 'assistant' });
  };
  const typedPromptFields = subagent || headless ? {} : { origin: { kind: 'human' }, promptSource: 'typed' };

  return Object.assign(session, {
    id,
    /** The tool use id of each call so far. */
    calls: [],
    record,
    /** A `user` record without authorship fields, as older versions write them all. */
    userRow,
    user: (text, extra = {}) => userRow(text, { ...typedPromptFields, ...extra }),
    say: (text, message) => addReply({ type: 'text', text }, message),
    call(tool, input) {
      session.calls.push(createId('toolu_'));
      return addReply({ type: 'tool_use', id: session.calls.at(-1), name: tool, input });
    },
    /** The result of the last call. */
    result(content, { error = false, ...extra } = {}) {
      const block = { tool_use_id: session.calls.at(-1), type: 'tool_result', content, is_error: error };
      return userRow([block], { toolUseResult: error ? `Error: ${content}` : { stdout: content }, ...extra });
    },
    bash: (command, output = '') => session.call('Bash', { command }).result(output),
    fail: (command, error, code = 1) =>
      session.call('Bash', { command }).result(`Exit code ${code}\n${error}`, { error: true }),
    read: (path, content = 'text') => session.call('Read', { file_path: path }).result(content),
    edit: (path) => session.call('Edit', { file_path: path, old_string: 'a', new_string: 'b' }).result('Updated.'),
    /** The user refuses a command, saying why if `feedback` is given. */
    refuse(command, feedback) {
      const rest = feedback ? `To tell you how to proceed, the user said:\n${feedback}` : 'STOP what you are doing.';
      return session.call('Bash', { command }).result(`${REFUSAL} ${rest}`, { error: true });
    },
    queue: (operation, content) =>
      session.raw({ type: 'queue-operation', operation, timestamp: session.tick(), sessionId: id, content }),
    attach: (attachment) => record({ attachment, type: 'attachment' }),
  });
}

/** A Codex rollout. `form` is `event` (up to 0.147) or `item`; `meta` overrides fields of `session_meta`. */
export function createCodexSession({
  id = randomUUID(),
  cwd = DEFAULT_CWD,
  at = DEFAULT_START_TIME,
  form = 'event',
  meta = {},
} = {}) {
  const name = `rollout-${at.slice(0, 19).replaceAll(':', '-')}-${id}.jsonl`;
  const session = createTranscriptBuilder(at, (agents) =>
    join(agents.codex, 'sessions', ...at.slice(0, 10).split('-'), name),
  );
  const record = (type, payload) => session.raw({ timestamp: session.tick(), type, payload });
  const event = (payload) => record('event_msg', payload);
  const item = (payload) => record('response_item', payload);
  const message = (role, type, itemType, text) => {
    item({ type: 'message', role, content: [{ type: 'input_text', text }] });
    if (form === 'event') return event({ type, message: text });
    return event({ type: 'item_completed', item: { type: itemType, content: [{ type: 'text', text }] } });
  };
  let totalTokens = 0;
  record('session_meta', { id, timestamp: at, cwd, originator: 'codex-tui', source: 'cli', ...meta });

  return Object.assign(session, {
    id,
    calls: [],
    record,
    event,
    item,
    user: (text) => message('user', 'user_message', 'UserMessage', text),
    say(text) {
      message('assistant', 'agent_message', 'AgentMessage', text);
      totalTokens += 120;
      const last_token_usage = { input_tokens: 100, cached_input_tokens: 60, output_tokens: 20 };
      return event({
        type: 'token_count',
        info: { total_token_usage: { total_tokens: totalTokens }, last_token_usage },
      });
    },
    /** `input` is the arguments of a function, or the text of a custom tool such as `exec`. */
    call(name, input) {
      session.calls.push(`call_${id}-${session.rows.length}`);
      const call = { name, call_id: session.calls.at(-1) };
      if (typeof input === 'string') return item({ type: 'custom_tool_call', ...call, input });
      return item({ type: 'function_call', ...call, arguments: JSON.stringify(input) });
    },
    result: (output) => item({ type: 'function_call_output', call_id: session.calls.at(-1), output }),
    bash: (cmd, output = '', code = 0) =>
      session
        .call('exec_command', { cmd, workdir: cwd })
        .result(`Chunk ID: a1\nWall time: 0.1 seconds\nProcess exited with code ${code}\nOutput:\n${output}`),
    fail: (cmd, error, code = 1) => session.bash(cmd, error, code),
  });
}
