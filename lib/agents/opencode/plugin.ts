// Written by `dream setup`, which overwrites changes. `dream uninstall` deletes it.
//
// This module runs inside OpenCode and translates its plugin hooks into Dreaming's command hook protocol. It is a copy
// that imports only built-in modules, so it still loads after Dreaming is removed. OpenCode requires every export to
// be a plugin function, and fails a prompt if a hook throws.
import { spawn } from 'node:child_process';

/** `dream setup` replaces the initializer. */
const SETTINGS: PluginSettings = { launcher: '', hasGuard: false, hasEditHook: false };
const HOOK_TIMEOUT_MS = 10_000;
const TOAST_DURATION_MS = 15_000;
// oxlint-disable-next-line no-restricted-properties -- This module is an entry point, in OpenCode's process.
const HAS_TERMINAL_UI = !['run', 'serve', 'web', 'acp'].includes(process.argv[2] ?? '');
const EDIT_TOOLS = ['edit', 'multiedit', 'write', 'apply_patch'];

export interface PluginSettings {
  /** The path of the `dream-hook` launcher. */
  launcher: string;
  /** Whether to send an event before each call. */
  hasGuard: boolean;
  /** Whether to send an event after each file edit. */
  hasEditHook: boolean;
}

type Fields = Record<string, unknown>;

interface Part {
  id?: string;
  type: string;
  text?: string;
  synthetic?: boolean;
  metadata?: Fields;
  tool?: string;
  state?: { status: string; input?: unknown; error?: string };
}

interface Message {
  info: { sessionID: string };
  parts: Part[];
}

interface SessionInfo {
  parentID?: string;
  directory: string;
  agent?: string;
  permission?: unknown;
}

interface Client {
  session: {
    get(request: { path: { id: string } }): Promise<{ data?: SessionInfo }>;
    promptAsync(request: { path: { id: string }; body: Fields }): Promise<unknown>;
  };
  tui: { showToast(request: { body: Fields }): Promise<unknown> };
}

interface HookOutput {
  systemMessage?: string;
  hookSpecificOutput?: { additionalContext?: string; permissionDecisionReason?: string };
}

interface Session {
  id: string;
  /** The id of the top-level session. It differs from `id` for a subagent. */
  rootId: string;
  info: SessionInfo;
  /** The `source` of the start event that has yet to be sent, or null. */
  startSource: 'startup' | 'compact' | null;
  /** The agent and model of the last prompt. Null when no turn is running. */
  turn: Fields | null;
  /** Whether the plugin started this turn. */
  isContinuation: boolean;
  /** Whether the model ended the last reply. False after an error, an interrupt or a refused permission. */
  isReplyFinal: boolean;
  /** The notes for each failed call, by part id. OpenCode does not store them. */
  errorNotes: Map<string, string>;
}

interface BusEvent {
  type: string;
  properties: { sessionID?: string; info?: { sessionID?: string; role?: string; finish?: string; error?: unknown } };
}

interface CallInput {
  tool: string;
  sessionID: string;
  args?: unknown;
}

/** Resolves to `{}` if the launcher is missing, fails or times out. */
function runLauncher(payload: Fields): Promise<HookOutput> {
  return new Promise<string>((resolve) => {
    const child = spawn(SETTINGS.launcher, ['opencode'], { cwd: '/', stdio: ['pipe', 'pipe', 'ignore'] });
    const chunks: Buffer[] = [];
    const timer = setTimeout(() => {
      child.kill('SIGKILL');
      resolve('');
    }, HOOK_TIMEOUT_MS);
    const finish = (): void => {
      clearTimeout(timer);
      resolve(Buffer.concat(chunks).toString());
    };
    child.on('error', finish).on('close', finish);
    child.stdout.on('data', (chunk: Buffer) => chunks.push(chunk));
    child.stdin.on('error', () => {}).end(JSON.stringify(payload));
  })
    .then((stdout) => JSON.parse(stdout || '{}') as HookOutput)
    .catch(() => ({}));
}

function suppressErrors<Args extends unknown[], Result>(
  handler: (...args: Args) => Promise<Result> | Result,
): (...args: Args) => Promise<Result | undefined> {
  return async (...args) => {
    try {
      return await handler(...args);
    } catch {
      return undefined;
    }
  };
}

function joinLines(...texts: (string | undefined)[]): string {
  return texts.filter(Boolean).join('\n');
}

class HookBridge {
  readonly #client: Client;
  readonly #sessions = new Map<string, Session>();

  constructor(client: Client) {
    this.#client = client;
  }

  async handlePrompt(
    message: { id: string; sessionID: string; agent?: string; model?: unknown },
    parts: Part[],
  ): Promise<void> {
    const session = await this.#getSession(message.sessionID);
    const prompt = joinLines(...parts.map(({ type, synthetic, text }) => (type === 'text' && !synthetic ? text : '')));
    session.isContinuation = parts.some(({ metadata }) => metadata?.dreamingContinuation);
    session.turn = { agent: message.agent, model: message.model };
    const startNotes = await this.#fetchStartNotes(session);
    const isUserPrompt = prompt !== '' && session.id === session.rootId;
    const text = joinLines(
      startNotes,
      isUserPrompt ? await this.#fetchNotes(session, 'UserPromptSubmit', { prompt }) : '',
    );
    const lastId = parts.at(-1)?.id;
    // OpenCode orders parts by id, and rejects a part that lacks one of the three ids.
    const ids = { id: `${lastId}z`, sessionID: session.id, messageID: message.id };
    if (text && lastId) parts.push({ ...ids, type: 'text', text, synthetic: true });
  }

  async fetchRefusal({ tool, sessionID }: CallInput, args: unknown): Promise<string | undefined> {
    const output = await this.#sendEvent(await this.#getSession(sessionID), 'PreToolUse', {
      tool_name: tool,
      tool_input: args,
    });
    return output.hookSpecificOutput?.permissionDecisionReason;
  }

  async handleResult(
    { tool, sessionID, args }: CallInput,
    result: { output?: unknown; metadata?: Fields },
  ): Promise<void> {
    if (typeof result.output !== 'string') return;
    const session = await this.#getSession(sessionID);
    const startNotes = await this.#fetchStartNotes(session);
    const isReported = tool === 'bash' || (SETTINGS.hasEditHook && EDIT_TOOLS.includes(tool));
    const state = { status: 'completed', output: result.output, metadata: { exit: result.metadata?.exit } };
    const fields = { tool_name: tool, tool_input: args, state };
    const notes = joinLines(startNotes, isReported ? await this.#fetchNotes(session, 'PostToolUse', fields) : '');
    if (notes) result.output = `${result.output}\n\n${notes}`;
  }

  /** OpenCode calls no hook after a tool error, so its notes are added to the `messages` of each model request. */
  async annotateToolErrors(messages: Message[]): Promise<void> {
    for (const [index, { info, parts }] of messages.entries()) {
      const session = this.#sessions.get(info.sessionID);
      for (const part of parts) {
        const { id, tool, state } = part;
        if (!session || !id || state?.status !== 'error') continue;
        if (index === messages.length - 1 && !session.errorNotes.has(id)) {
          const fields = { tool_name: tool, tool_input: state.input, state };
          session.errorNotes.set(id, await this.#fetchNotes(session, 'PostToolUse', fields));
        }
        const notes = session.errorNotes.get(id);
        if (notes && !state.error?.endsWith(notes)) part.state = { ...state, error: `${state.error}\n\n${notes}` };
      }
    }
  }

  async handleEvent({ type, properties: { sessionID, info } }: BusEvent): Promise<void> {
    const session = this.#sessions.get(sessionID ?? info?.sessionID ?? '');
    if (!session) return;
    // An undo removes messages, and the notes in them.
    if (type === 'session.compacted' || type === 'message.removed') session.startSource ??= 'compact';
    if (type === 'message.updated' && info?.role === 'assistant')
      session.isReplyFinal = info.finish === 'stop' && !info.error;
    const { turn } = session;
    if (type !== 'session.idle' || !turn || session.id !== session.rootId) return;
    session.turn = null;
    const text = await this.#fetchNotes(session, 'Stop', {
      stop_hook_active: session.isContinuation || !session.isReplyFinal,
    });
    if (!text) return;
    const parts = [{ type: 'text', text, synthetic: true, metadata: { dreamingContinuation: true } }];
    await this.#client.session.promptAsync({ path: { id: session.id }, body: { ...turn, parts } });
  }

  async endSessions(): Promise<void> {
    const rootSessions = [...this.#sessions.values()].filter(({ id, rootId }) => id === rootId);
    await Promise.all(rootSessions.map((session) => this.#sendEvent(session, 'SessionEnd', {})));
  }

  async #getSession(id: string): Promise<Session> {
    const cachedSession = this.#sessions.get(id);
    if (cachedSession) return cachedSession;
    const { data: info } = await this.#client.session.get({ path: { id } });
    if (!info) throw new Error(`Expected a session with the id ${id}, found none.`);
    const rootId = info.parentID ? (await this.#getSession(info.parentID)).rootId : id;
    const session: Session = {
      id,
      rootId,
      info,
      startSource: 'startup',
      turn: null,
      isContinuation: false,
      isReplyFinal: false,
      errorNotes: new Map(),
    };
    this.#sessions.set(id, session);
    return session;
  }

  /** OpenCode has no start hook whose output reaches the model, so the next prompt or result carries these notes. */
  async #fetchStartNotes(session: Session): Promise<string> {
    const source = session.startSource;
    if (source === null) return '';
    session.startSource = null;
    return this.#fetchNotes(session, session.id === session.rootId ? 'SessionStart' : 'SubagentStart', { source });
  }

  async #fetchNotes(session: Session, eventName: string, fields: Fields): Promise<string> {
    return (await this.#sendEvent(session, eventName, fields)).hookSpecificOutput?.additionalContext ?? '';
  }

  async #sendEvent({ id, rootId, info }: Session, eventName: string, fields: Fields): Promise<HookOutput> {
    const output = await runLauncher({
      hook_event_name: eventName,
      session_id: rootId,
      cwd: info.directory,
      permission: info.permission,
      has_terminal_ui: HAS_TERMINAL_UI,
      ...(id !== rootId && { agent_id: id, agent_type: info.agent }),
      ...fields,
    });
    if (output.systemMessage) {
      const body = { title: 'Dreaming', message: output.systemMessage, variant: 'info', duration: TOAST_DURATION_MS };
      this.#client.tui.showToast({ body }).catch(() => {});
    }
    return output;
  }
}

export async function createDreamingPlugin({ client }: { client: Client }): Promise<Fields> {
  const bridge = new HookBridge(client);
  const fetchRefusal = suppressErrors((input: CallInput, args: unknown) => bridge.fetchRefusal(input, args));
  return {
    // The stored prompt is otherwise indistinguishable from a typed one.
    'command.execute.before': suppressErrors(
      (input: { command: string; arguments: string }, { parts }: { parts: Part[] }) => {
        for (const part of parts.filter(({ type }) => type === 'text'))
          part.metadata = { ...part.metadata, dreamingCommand: { name: input.command, args: input.arguments } };
      },
    ),
    'chat.message': suppressErrors(
      (_input: unknown, output: { message: { id: string; sessionID: string }; parts: Part[] }) =>
        bridge.handlePrompt(output.message, output.parts),
    ),
    async 'tool.execute.before'(input: CallInput, output: { args: unknown }): Promise<void> {
      const refusal = SETTINGS.hasGuard && (await fetchRefusal(input, output.args));
      if (refusal) throw new Error(refusal);
    },
    'tool.execute.after': suppressErrors((input: CallInput, result: Fields) => bridge.handleResult(input, result)),
    'experimental.chat.messages.transform': suppressErrors((_input: unknown, output: { messages: Message[] }) =>
      bridge.annotateToolErrors(output.messages),
    ),
    event: suppressErrors(({ event }: { event: BusEvent }) => bridge.handleEvent(event)),
    dispose: suppressErrors(() => bridge.endSessions()),
  };
}
