/** Most texts are never read, so a reader may defer decoding them. */
export type LazyText = () => string;

interface RecordPosition {
  /** The same for every copy of the record, in whichever file. */
  record: string;
  at: string;
}

export interface HumanTurn extends RecordPosition {
  kind: 'human';
  /** The text that the client does not mark as pasted or selected. */
  typed: string;
  /** Text that the user submitted but did not type: a marked paste or an accepted suggestion. */
  quoted: string;
  /** The question or refused call that it answers, when that is not the agent's last text. */
  about: string | null;
  /** Whether the agent's turn had not ended: this is an answer, a queued message, or follows an interruption. */
  isMidTurn?: boolean;
}

export interface AgentText {
  kind: 'agent_text';
  /** Seldom needed, and a reader may have to hash the text for it. */
  record: LazyText;
  at: string;
  text: LazyText;
}

export interface ToolCallEvent extends RecordPosition {
  kind: 'call';
  /** Claude Code's names are the common ones: `Bash`, `Read`, `Edit`, `Write`, `Grep`, `Glob`. */
  tool: string;
  input: string;
  /** The working directory, if the call has its own. */
  cwd?: string;
}

export interface ToolResultEvent {
  kind: 'result';
  /** Null when the call was not seen. */
  call: ToolCallEvent | null;
  /** `unknown`: the command exited, but the transcript lacks its exit code. `unfinished`: it may not have exited. */
  outcome: 'ok' | 'unknown' | 'unfinished' | 'failed' | 'refused' | 'cancelled';
  output: LazyText;
}

export interface HookError extends RecordPosition {
  kind: 'hook_error';
  text: string;
}

export type TokenCounts = [input: number, output: number, cacheRead: number, cacheWrite: number];

/** The normalized event that every transcript reader emits. Its text is neither redacted nor truncated. */
export type TranscriptEvent =
  | HumanTurn
  | AgentText
  | ToolCallEvent
  | ToolResultEvent
  | HookError
  /** One reply may be reported several times, with growing counts. */
  | { kind: 'usage'; reply: string; tokens: TokenCounts }
  /** The user withdrew the human turns with these record ids. */
  | { kind: 'rewind'; records: string[] }
  /** A prompt that the agent wrote, and that a client can later submit in the user's name. */
  | { kind: 'agent_prompt'; text: string; at: string }
  | { kind: 'pr_link'; url: string }
  /** A recognized prompt that contains no user-authored text. */
  | { kind: 'other_prompt'; from: 'program' | 'client' | 'menu' }
  /** The transcript declares a format version that the reader does not know. Reading may continue. */
  | { kind: 'unknown_version' }
  | { kind: 'unknown_record' };

/** The session of a transcript. A reader updates it while parsing. */
export interface SessionMetadata {
  /** For a subagent, the parent's session. Until a record names one, it is derived from the file's name. */
  session: string;
  /** The first working directory. */
  cwd: string | null;
  remote: string | null;
  /** The working directory of the latest prompt or tool call. */
  currentCwd?: string | undefined;
  /** The git branch of the latest prompt or tool call. */
  branch?: string | undefined;
  /** False for a session without user input: a subagent or a headless run. */
  isInteractive: boolean;
}
