// Writes sessions to a database with the tables and indexes of OpenCode 1.19.
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { onTestFinished } from 'vitest';
import { MONDAY } from './sandbox.ts';

const SCHEMA = `
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = OFF;
  CREATE TABLE session (id text PRIMARY KEY, parent_id text, directory text, version text, revert text, permission text, time_created integer, time_updated integer);
  CREATE TABLE message (id text PRIMARY KEY, session_id text, time_created integer, time_updated integer, data text);
  CREATE TABLE part (id text PRIMARY KEY, message_id text, data text);
  CREATE TABLE session_message (id text PRIMARY KEY, session_id text, type text);
  CREATE TABLE credential (value text);
  CREATE INDEX session_parent_idx ON session (parent_id);
  CREATE INDEX message_session_time_created_id_idx ON message (session_id, time_created, id);
  CREATE INDEX part_message_id_id_idx ON part (message_id, id);`;

/** The connection stays open, as a running client's does. */
export function createOpenCodeDatabase(sandbox) {
  const path = join(sandbox.root, '.local/share/opencode/opencode.db');
  mkdirSync(dirname(path), { recursive: true });
  const connection = new DatabaseSync(path);
  onTestFinished(() => connection.close());
  connection.exec(SCHEMA);
  let timeMs = Date.parse(MONDAY) - 3_600_000;
  const createId = (prefix) => `${prefix}_${++timeMs}`;
  const runSql = (sql, ...parameters) => connection.prepare(sql).run(...parameters);
  const insertRow = (table, ...values) =>
    runSql(`INSERT INTO ${table} VALUES (${values.map(() => '?').join()})`, ...values);

  function addSession({
    cwd = join(sandbox.root, 'shop'),
    parentId = null,
    version = '1.19.6',
    permission = null,
  } = {}) {
    const id = createId('ses');
    insertRow('session', id, parentId, cwd, version, null, permission && JSON.stringify(permission), timeMs, timeMs);
    let promptId;
    const addMessage = (data, parts, createdMs = timeMs + 1) => {
      const messageId = createId('msg');
      const json = JSON.stringify({ ...data, time: { created: createdMs, ...data.time } });
      insertRow('message', messageId, id, createdMs, timeMs, json);
      for (const part of parts) {
        const partData = typeof part === 'string' ? { type: 'text', text: part } : part;
        insertRow('part', createId('prt'), messageId, JSON.stringify(partData));
      }
      return messageId;
    };
    const session = {
      id,
      path: join(path, id),
      /** Each of `parts` is a part's data or its text. Returns the message id. */
      addPrompt: (...parts) => (promptId = addMessage({ role: 'user' }, parts)),
      /** Adds a prompt as a fork copies it, with the creation time of the original. */
      addCopiedPrompt: (text) => addMessage({ role: 'user' }, [text], timeMs - 1000),
      addReply(parts = ['Done.'], data = {}) {
        const defaults = { role: 'assistant', parentID: promptId, path: { cwd }, tokens: { input: 9, output: 3 } };
        return addMessage({ ...defaults, time: { completed: timeMs }, ...data }, parts);
      },
      addTurn(...parts) {
        const messageId = session.addPrompt(...parts);
        session.addReply();
        return messageId;
      },
      addCall: (tool, input, state) => session.addReply([createToolPart(tool, input, state)]),
      setRevert: (revert) =>
        runSql(
          'UPDATE session SET revert = ?, time_updated = ? WHERE id = ?',
          revert && JSON.stringify(revert),
          ++timeMs,
          id,
        ),
      deleteMessagesFrom: (messageId) => runSql('DELETE FROM message WHERE session_id = ? AND id >= ?', id, messageId),
    };
    return session;
  }
  return { path, runSql, addSession };
}

export function createToolPart(tool, input, state) {
  return { type: 'tool', tool, state: { status: 'error' in state ? 'error' : 'completed', input, ...state } };
}
