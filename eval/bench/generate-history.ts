import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DAY_MS } from '../../lib/base/clock.ts';
import { toJsonl } from '../../lib/base/jsonl.ts';
import { createSeededRandom } from '../random.ts';

export interface HistoryOptions {
  sessionCount: number;
  /** The sessions start at even intervals over this many days, up to yesterday. */
  dayCount: number;
  projectCount: number;
  turnsPerSession: number;
  callsPerTurn: number;
  /** Each missing program can become a learning of each project. */
  missingProgramCount: number;
}

const VOCABULARY_SIZE = 4000;
const RECORD_INTERVAL_MS = 5000;

/**
 * Writes seeded Claude Code transcripts of many turns and few bytes. Each prompt is 25 random words. Of the calls, 1%
 * name a missing program and are corrected, and 4% name a missing file.
 */
export function generateHistory(projectsRoot: string, options: HistoryOptions): void {
  const { sessionCount, dayCount, projectCount, turnsPerSession, callsPerTurn, missingProgramCount } = options;
  const random = createSeededRandom(1);
  const generateIndex = (limit: number): number => Math.floor(random() * limit);
  const generateLetter = (): string => String.fromCharCode(97 + generateIndex(26));
  const vocabulary = Array.from({ length: VOCABULARY_SIZE }, () => Array.from({ length: 6 }, generateLetter).join(''));
  const generateWords = (wordCount: number): string =>
    Array.from({ length: wordCount }, () => vocabulary[generateIndex(VOCABULARY_SIZE)]).join(' ');

  const addRandomCall = (session: SessionBuilder): void => {
    const [percentile, word] = [generateIndex(100), generateWords(1)];
    if (percentile < 1) {
      const program = `tool${generateIndex(missingProgramCount)}`;
      session.addCommand(`${program} run ${word}`, `bash: ${program}: command not found`);
      session.addCommand(`npx ${program} run ${word}`);
    } else if (percentile < 5)
      session.addCommand(`cat src/${word}.ts`, `cat: src/${word}.ts: No such file or directory`);
    else session.addCommand(percentile < 50 ? 'npm test' : `grep -rn ${word} src`);
  };

  for (let index = 0; index < sessionCount; index++) {
    const project = `project-${index % projectCount}`;
    const startMs = Date.now() - DAY_MS * (1 + dayCount * (1 - index / sessionCount));
    const session = new SessionBuilder(`session-${index}`, `/home/dev/${project}`, startMs);
    for (let turn = 0; turn < turnsPerSession; turn++) {
      session.addRecord('user', generateWords(25), { origin: { kind: 'human' } });
      for (let call = 0; call < callsPerTurn; call++) addRandomCall(session);
      session.addRecord('assistant', [{ type: 'text', text: generateWords(80) }]);
    }
    mkdirSync(join(projectsRoot, project), { recursive: true });
    writeFileSync(join(projectsRoot, project, `session-${index}.jsonl`), toJsonl(session.records));
  }
}

class SessionBuilder {
  readonly records: object[] = [];
  readonly #sessionId: string;
  readonly #cwd: string;
  readonly #startMs: number;

  constructor(sessionId: string, cwd: string, startMs: number) {
    this.#sessionId = sessionId;
    this.#cwd = cwd;
    this.#startMs = startMs;
  }

  addRecord(role: 'user' | 'assistant', content: string | object[], fields: object = {}): void {
    const index = this.records.length;
    this.records.push({
      parentUuid: index === 0 ? null : this.#createId(index - 1),
      type: role,
      uuid: this.#createId(index),
      timestamp: new Date(this.#startMs + index * RECORD_INTERVAL_MS).toISOString(),
      cwd: this.#cwd,
      sessionId: this.#sessionId,
      entrypoint: 'cli',
      message: { role, content },
      ...fields,
    });
  }

  addCommand(command: string, error?: string): void {
    const id = `toolu_${this.#createId(this.records.length)}`;
    const content = error ? `Exit code 1\n${error}` : 'ok';
    this.addRecord('assistant', [{ type: 'tool_use', id, name: 'Bash', input: { command } }]);
    this.addRecord('user', [{ type: 'tool_result', tool_use_id: id, content, is_error: error !== undefined }]);
  }

  /** As long as a UUID, because the ids account for much of the memory that mining needs. */
  #createId(index: number): string {
    return `${this.#sessionId}-${index}`.padStart(36, '0');
  }
}
