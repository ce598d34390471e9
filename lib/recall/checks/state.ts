import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { HomePaths } from '../../base/paths.ts';
import { readText } from '../../base/read.ts';
import type { CheckState } from '../../triggers/checks/events.ts';
import { appendLine, getSessionsDirectory, toFileName, tryWrite } from '../files.ts';

const MAX_LINES_AFTER_SNAPSHOT = 50;

export interface SessionCheckState extends CheckState {
  /** The agent was asked to continue in this turn. */
  isAsked?: boolean;
  /** A call was refused, and has been neither repeated nor made compliant. */
  isRefused?: boolean;
  /** A refused call was repeated in this turn. */
  isOverridden?: boolean;
  /** Part of the key of a refusal, so that incrementing it lets the same call be refused again. */
  epoch?: number;
}

/** By the `stateKey` of each check. */
export type StateUpdates = Record<string, SessionCheckState>;

type StateEntries = [stateKey: string, fields: SessionCheckState][];

/** The result of the file's first `offset` characters, which later hooks then do not have to parse. */
interface Snapshot {
  offset: number;
  entries: StateEntries;
}

interface StateFile {
  states: Map<string, SessionCheckState>;
  /** Set if the file needs a new one. */
  snapshot: Snapshot | null;
}

/** The state of all checks in one session, which its subagents share. */
export interface CheckStateStore {
  isCorrupt: boolean;
  getState(stateKey: string): SessionCheckState;
  listStates(): SessionCheckState[];
  /** Stores the fields that differ from the current state. Returns false if they cannot be written. */
  update(updates: StateUpdates): boolean;
  /** Deletes a corrupt file. */
  reset(): void;
}

/** Each line of the file has only the fields that one hook changed, so concurrent hooks need no lock. */
export function openCheckState(home: HomePaths, session: string): CheckStateStore {
  const path = join(getSessionsDirectory(home), `${toFileName(session)}.checks`);
  const file = readStateFile(path);
  if (file?.snapshot) tryWrite(() => appendLine(path, JSON.stringify(file.snapshot)));
  const states = file?.states ?? new Map<string, SessionCheckState>();
  const getState = (stateKey: string): SessionCheckState => states.get(stateKey) ?? {};
  return {
    isCorrupt: file === null,
    getState,
    listStates: () => [...states.values()],
    update(updates) {
      const changes = Object.entries(updates).flatMap(([stateKey, next]) => {
        const current = getState(stateKey);
        const fields = Object.entries(next).filter(
          ([name, value]) => Number(value) !== Number(current[name as keyof SessionCheckState] ?? 0),
        );
        states.set(stateKey, { ...current, ...next });
        return fields.length > 0 ? [[stateKey, Object.fromEntries(fields)] as const] : [];
      });
      return changes.length === 0 || tryWrite(() => appendLine(path, JSON.stringify(changes)));
    },
    reset: () => void tryWrite(() => rmSync(path, { force: true, recursive: true })),
  };
}

/** Returns null if the file is corrupt or unreadable. */
function readStateFile(path: string): StateFile | null {
  try {
    const text = readText(path);
    if (text === null) return { states: new Map(), snapshot: null };
    if (!text.endsWith('\n')) return null;
    const snapshotStart = text.lastIndexOf('\n{') + 1;
    const { offset, entries }: Snapshot =
      snapshotStart > 0
        ? (JSON.parse(text.slice(snapshotStart, text.indexOf('\n', snapshotStart))) as Snapshot)
        : { offset: 0, entries: [] };
    const states = new Map(entries);
    const lines = text.slice(offset, -1).split('\n');
    for (const line of lines) {
      if (line.startsWith('{"offset":')) continue;
      for (const [stateKey, fields] of JSON.parse(line) as StateEntries)
        states.set(stateKey, { ...states.get(stateKey), ...fields });
    }
    const needsSnapshot = lines.length > MAX_LINES_AFTER_SNAPSHOT;
    return { states, snapshot: needsSnapshot ? { offset: text.length, entries: [...states] } : null };
  } catch {
    return null;
  }
}
