import type { Environment, EnvironmentVariables } from '../base/environment.ts';
import type { HomePaths } from '../base/paths.ts';
import type { SessionMetadata, TranscriptEvent } from '../domain/event.ts';
import type { HookEvent, HookResponse } from './hook-event.ts';
import type { LoadedInstructions } from './instruction-file.ts';
import type { McpInstaller } from './mcp-installer.ts';
import type { MarkdownNote } from './notes.ts';
import type { TranscriptDatabase } from './transcripts/database.ts';
import type { JsonFields } from './transcripts/fields.ts';
import type { RawLine } from './transcripts/lines.ts';

/** The part of an `Environment` that determines an agent's directories. */
export type AgentEnvironment = Pick<Environment, 'env' | 'userHome' | 'projectsRoot'>;
export type EventCallback = (event: TranscriptEvent) => void;

/** The interface through which the rest of the program uses a coding agent. */
export interface Agent {
  /** The name of its directory in `lib/agents/`. Hook commands and `installation.json` store it. */
  id: string;
  displayName: string;
  /** The environment variable that overrides its config directory. */
  directoryVariable: string;
  /** Further environment variables that relocate its files. */
  otherDirectoryVariables?: readonly string[];
  /** The environment variable in which it passes the session id to an MCP server. */
  sessionVariable?: string;
  /** The base name of its main instruction file. */
  instructionFileName: string;
  /** The name of its config directory inside a project. */
  projectDirectoryName: string;
  getConfigDirectory(environment: AgentEnvironment): string;
  /** The text that every session in `cwd` loads in addition to its instruction files. */
  readStartupNotes?(environment: AgentEnvironment, cwd: string): LoadedInstructions[];
  /** The files that the agent loads because `file` imports them. */
  readImports?(environment: AgentEnvironment, file: LoadedInstructions): LoadedInstructions[];
  /** Removes the parts of an instruction file's `text` that the agent hides from the model. */
  stripHiddenText?(text: string): string;
  autoMemory?: AutoMemory;
  transcripts: TranscriptFormat;
  hooks: HookAdapter;
  installer: AgentInstaller;
}

/** The notes that an agent writes for itself. */
export interface AutoMemory {
  /** Each directory is a sibling of its project's transcripts. */
  listDirectories(environment: AgentEnvironment): string[];
  /** Whether `note` only links to other notes. */
  isIndex(note: MarkdownNote): boolean;
}

export interface TranscriptFormat {
  /** The agent's id in cursors and evidence. It may differ from `Agent.id`; both are stored. */
  agentName: string;
  /** The prefix of most records. It locates a complete record after a truncated one. */
  recordPrefix: string;
  listRoots(environment: AgentEnvironment): string[];
  /** Present if each root is a database, not a directory. */
  database?: TranscriptDatabase;
  /** `path` is relative to a root. */
  isTranscript(path: string): boolean;
  /** Whether `path` is a subagent's transcript. Those are read after their parent sessions. */
  isSubagent?(path: string): boolean;
  /** Returns the content of a compressed file, or null if `path` is not compressed. */
  decompress?(path: string): AsyncIterable<Buffer> | null;
  /** Whether an undo deletes lines from the file. A mined turn that the file has lost is then retracted. */
  deletesUndoneTurns?: boolean;
  /** Captures a working directory that a line contains other than as a `cwd` member. It may be relative. */
  embeddedCwdPattern?: RegExp;
  /** Matches the lines that set the `cwd` of subsequent lines. Absent if each record has its own. */
  cwdChangePattern?: RegExp;
  createReader(metadata: SessionMetadata, emit: EventCallback): TranscriptReader;
}

/** Converts the records of one file into events. */
export interface TranscriptReader {
  read(record: JsonFields): void;
  /** Emits the events that are buffered for a record that may never arrive. Reading can continue afterwards. */
  flush(): void;
  /** Returns true if it processed `line` exactly as `read` would, without parsing all of it. */
  readFast?(line: RawLine): boolean;
}

/** The part of an agent that a hook process loads. `<agent>/hook-adapter.ts` exports it, and must import no reader and no zod. */
export interface HookAdapter {
  /** Returns null for a `payload` that needs no response. */
  parseEvent(payload: unknown, env: EnvironmentVariables): HookEvent | null;
  /** Returns the hook's stdout, which may be empty. */
  formatResponse(eventName: string, response: HookResponse): string;
  /** The text that a session in `cwd`, or its subagent of `subagentType`, loads from instruction files. */
  readInstructions(environment: AgentEnvironment, cwd: string, subagentType?: string): LoadedInstructions[];
}

export interface HookStatus {
  isInstalled: boolean;
  /** Whether the hook before each tool call is installed. Null if the file has no hook of this home. */
  hasGuard: boolean | null;
  /** Whether the hook after each edit is installed. Absent if the agent needs no separate entry for it. */
  hasEditHook?: boolean;
  /** Whether the hooks that start `dream learn` are installed. */
  hasTurnEnd: boolean;
  /** The setting in the file that disables all hooks, if any. */
  disabledBy: string | null;
}

/** Edits the file at `path` through which an agent calls the hooks of `home`. */
export interface HookInstaller {
  /** Throws if the file exists and cannot be edited. */
  validateFile(path: string): void;
  readStatus(home: HomePaths, path: string): HookStatus;
  /** Idempotent. */
  write(home: HomePaths, path: string, hasGuard: boolean, hasEditHook: boolean): void;
  /** Returns whether the file had hooks. If `mayDeleteFile`, a file with no other content is deleted. */
  remove(home: HomePaths, path: string, mayDeleteFile: boolean): boolean;
}

export interface SlashCommandPaths {
  installed: string[];
  /** User-owned files of the same name, which were not overwritten. The key is part of `dream setup --json`. */
  kept: string[];
}

export interface AgentInstaller {
  getHooksPath(environment: AgentEnvironment): string;
  hooks: HookInstaller;
  /** The events on which the agent skips the hook of `home` in the existing file at `path` until the user trusts it. */
  listUntrustedEvents?(home: HomePaths, path: string): string[];
  installSlashCommands?(environment: Environment): SlashCommandPaths;
  /** Returns the deleted files. */
  removeSlashCommands?(environment: Environment): string[];
  /** Absent if the client has no non-interactive command that adds an MCP server. */
  mcp?: McpInstaller;
  /** A manual step that setup prints after installing the hooks. */
  setupNote?: string;
}
