import { constants, DatabaseSync } from 'node:sqlite';
import { toErrorDetails } from '../../base/errors.ts';
import {
  type DatabaseSession,
  type SessionSnapshot,
  type TranscriptDatabase,
  UnknownSchemaError,
} from '../transcripts/database.ts';
import { asCount, asFields, asId, asText, type JsonFields, parseFields } from '../transcripts/fields.ts';

const BUSY_TIMEOUT_MS = 5000;
const MAX_MAJOR_VERSION = 1;
// The same database contains accounts, credentials and share secrets.
const READABLE_TABLES = new Set(['sqlite_master', 'session', 'message', 'part', 'session_message']);
const SCHEMA_ERROR = /^no such (?:table|column)/;

const SESSION_LIST_QUERY = `
  SELECT id, parent_id, time_created, time_updated,
    (SELECT count(*) FROM message WHERE session_id = session.id) AS message_count,
    (SELECT max(time_updated) FROM message WHERE session_id = session.id) AS message_time
  FROM session`;
const SUBTREE_FILTER = `
  WHERE id IN (
    WITH RECURSIVE subtree(id) AS (SELECT ? UNION SELECT session.id FROM session JOIN subtree ON parent_id = subtree.id)
    SELECT id FROM subtree)`;
const SESSION_QUERY =
  'SELECT parent_id, directory, version, revert, permission, time_created FROM session WHERE id = ?';
const ROOT_SESSION_QUERY = `
  WITH RECURSIVE ancestor(id) AS (SELECT ? UNION SELECT parent_id FROM session JOIN ancestor USING (id))
  SELECT id FROM ancestor WHERE id IS NOT NULL`;
// A fork copies the earlier messages with new ids and their original creation times.
const MESSAGE_IDS_QUERY = 'SELECT id FROM message WHERE session_id = ? AND time_created >= ? ORDER BY time_created, id';
const MESSAGE_QUERY = 'SELECT data FROM message WHERE id = ?';
const PARTS_QUERY = 'SELECT id, data FROM part WHERE message_id = ? ORDER BY id';

export const transcriptDatabase: TranscriptDatabase = { listSessions, openSession };

function listSessions(databasePath: string, sessionId?: string): DatabaseSession[] {
  using database = openDatabase(databasePath);
  // OpenCode creates the file before its tables.
  if (!database.prepare('SELECT 1 FROM sqlite_master').get()) return [];
  try {
    for (const query of [SESSION_QUERY, MESSAGE_IDS_QUERY, MESSAGE_QUERY, PARTS_QUERY]) database.prepare(query);
    const rows =
      sessionId === undefined
        ? database.prepare(SESSION_LIST_QUERY).all()
        : database.prepare(SESSION_LIST_QUERY + SUBTREE_FILTER).all(sessionId);
    return rows
      .filter((row) => asId(row.id))
      .map((row) => ({
        id: asText(row.id),
        isSubagent: row.parent_id !== null,
        rowCount: asCount(row.message_count),
        createdMs: asCount(row.time_created),
        updatedMs: Math.max(asCount(row.time_updated), asCount(row.message_time)),
      }));
  } catch (error) {
    const { message } = toErrorDetails(error);
    throw SCHEMA_ERROR.test(message) ? new UnknownSchemaError(message, { cause: error }) : error;
  }
}

function openSession(
  databasePath: string,
  sessionId: string,
  configDirectory: string | undefined,
): SessionSnapshot | null {
  using disposer = new DisposableStack();
  const database = disposer.use(openDatabase(databasePath));
  database.exec('BEGIN');
  const session = database.prepare(SESSION_QUERY).get(sessionId);
  if (!session) return null;
  const readIds = (query: string, ...parameters: (string | number)[]): string[] =>
    database
      .prepare(query)
      .all(...parameters)
      .map(({ id }) => asText(id));
  const storedIds = readIds(MESSAGE_IDS_QUERY, sessionId, asCount(session.time_created));
  const isKnownVersion =
    !(Number.parseInt(asText(session.version), 10) > MAX_MAJOR_VERSION) &&
    (storedIds.length > 0 || !hasPromptsInNewTable(database, sessionId));
  const rowIds = isKnownVersion ? removeUndoneIds(storedIds, parseFields(asText(session.revert))) : [];
  const rowIdSet = new Set(rowIds);
  const cwd = asText(session.directory);
  const header = {
    type: 'session',
    cwd,
    id: readIds(ROOT_SESSION_QUERY, sessionId).at(-1),
    isSubagent: session.parent_id !== null,
    permission: session.permission,
    isKnownVersion,
    configDirectory,
  };
  const [messageStatement, partsStatement] = [database.prepare(MESSAGE_QUERY), database.prepare(PARTS_QUERY)];
  const readMessageJson = (id: string | undefined): string => asText(messageStatement.get(id ?? '')?.data);
  const resources = disposer.move();
  return {
    header: Buffer.from(`${JSON.stringify(header)}\n`),
    rowIds,
    // Only a reply records its completion, and a prompt's parts are written after the prompt.
    finalRowCount: rowIds.findLastIndex((id) => asFields(parseFields(readMessageJson(id))?.time).completed) + 1,
    readRow(index) {
      const id = rowIds[index] ?? '';
      const json = readMessageJson(id);
      // A prompt has no working directory. Exclusion needs one, so it gets that of its reply.
      const messageCwd = findCwd(json) || findCwd(readMessageJson(rowIds[index + 1])) || cwd;
      const parts = partsStatement
        .all(id)
        .map((part) => `{"id":${JSON.stringify(part.id)},"data":${asText(part.data)}}`);
      return Buffer.from(
        `{"type":"message","id":${JSON.stringify(id)},"cwd":${JSON.stringify(messageCwd)},"data":${json},"parts":[${parts.join()}]}\n`,
      );
    },
    hasTurn: (record) => !isKnownVersion || rowIdSet.has(record.replace(/#.*/, '')),
    [Symbol.dispose]: () => resources.dispose(),
  };
}

function openDatabase(databasePath: string): DatabaseSync {
  const database = new DatabaseSync(databasePath, { readOnly: true, timeout: BUSY_TIMEOUT_MS });
  // A common table expression has no `schemaName`.
  database.setAuthorizer((action, table, _column, schemaName) =>
    action === constants.SQLITE_READ && schemaName !== null && !READABLE_TABLES.has(table ?? '')
      ? constants.SQLITE_DENY
      : constants.SQLITE_OK,
  );
  return database;
}

/** `session_message` is the table of OpenCode's next message format. */
function hasPromptsInNewTable(database: DatabaseSync, sessionId: string): boolean {
  return Boolean(
    database.prepare("SELECT 1 FROM sqlite_master WHERE name = 'session_message'").get() &&
      database.prepare("SELECT 1 FROM session_message WHERE session_id = ? AND type = 'user'").get(sessionId),
  );
}

/** An undo sets `revert`, and the next prompt deletes the rows. With a `partID`, the message itself remains. */
function removeUndoneIds(messageIds: string[], revert: JsonFields | null): string[] {
  if (!revert) return messageIds;
  const index = messageIds.indexOf(asText(revert.messageID));
  // A message that is not listed was copied by a fork, so it precedes all of `messageIds`.
  return messageIds.slice(0, index < 0 ? 0 : index + Number(Boolean(revert.partID)));
}

function findCwd(messageJson: string): string {
  return asText(asFields(parseFields(messageJson)?.path).cwd);
}
