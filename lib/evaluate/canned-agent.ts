import { join } from 'node:path';
import * as z from 'zod';
import { readJson } from '../base/json.ts';
import { filesSchema } from '../domain/eval-task.ts';
import { type EvalAgent, createNotExecutedResult } from './agent.ts';
import { writeTaskFiles } from './work-directory.ts';

/** The agent's output files with only the task prompt (`uninformed`), and with learnings or facts (`informed`). */
const cannedSessionSchema = z.strictObject({ uninformed: filesSchema, informed: filesSchema });

export function createCannedAgent(offlineDirectory: string): EvalAgent {
  return async ({ task, learnings, facts, workDirectory }) => {
    const path = join(offlineDirectory, 'sessions', `${task.id}.json`);
    const session = readJson(path, cannedSessionSchema, 'Correct the file. docs/eval.md has the format.');
    if (!session) return createNotExecutedResult(`Expected a canned session at ${path}, but the file does not exist.`);
    writeTaskFiles(workDirectory, learnings.length + facts.length > 0 ? session.informed : session.uninformed);
    return { failure: null, output: 'A canned session.', delivered: [], turns: 0, input_tokens: 0, cost_usd: 0 };
  };
}
