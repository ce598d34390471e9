/**
 * Sessions that an agent stores in one database and changes in place. Each is mined as a transcript of JSON lines
 * whose path is `<database path>/<session id>`. Methods throw an `UnknownSchemaError` for an unknown database schema.
 */
export interface TranscriptDatabase {
  /** With a `sessionId`, lists only that session and its subagents. */
  listSessions(databasePath: string, sessionId?: string): DatabaseSession[];
  /** Returns null if the session was deleted. */
  openSession(databasePath: string, sessionId: string, configDirectory: string | undefined): SessionSnapshot | null;
}

/** A session is read again only when `rowCount` or `updatedMs` changes. */
export interface DatabaseSession {
  id: string;
  isSubagent: boolean;
  rowCount: number;
  createdMs: number;
  updatedMs: number;
}

/** One session within a read transaction. Each buffer is one JSON line with its newline. */
export interface SessionSnapshot extends Disposable {
  /** The line that precedes the rows. */
  header: Buffer;
  /** In order, without the rows that the user undid. */
  rowIds: string[];
  /** The number of leading rows that the agent has finished writing. */
  finalRowCount: number;
  readRow(index: number): Buffer;
  /** Whether the human turn with the record id `record` is in one of the rows. */
  hasTurn(record: string): boolean;
}

export class UnknownSchemaError extends Error {}
