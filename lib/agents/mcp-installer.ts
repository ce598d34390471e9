import type { AgentEnvironment } from './agent.ts';

export const MCP_SERVER_NAME = 'dreaming';

export interface ClientOutput {
  stdout: string;
  /** The reason why the client did not exit with code 0, with its last line of output. Null on success. */
  failure: string | null;
}

/** Describes the client's own commands for its user-level MCP server named `MCP_SERVER_NAME`. */
export interface McpInstaller {
  /** The client's executable name. */
  program: string;
  /**
   * Returns the server's executable and arguments, an empty array for a remote server, or null if there is no entry.
   * Throws if that cannot be determined. It must not start the server. `runClient` throws if `program` is missing.
   */
  readServerCommand(environment: AgentEnvironment, runClient: (args: string[]) => ClientOutput): string[] | null;
  getAddArguments(serverCommand: readonly string[]): string[];
  /** Null if the client has no such command. */
  removeArguments: string[] | null;
  /** Without `removeArguments`, deletes the entry from the client's config file. */
  removeEntry?(environment: AgentEnvironment): void;
}
