import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { getPackagePath } from '../../lib/base/package-root.ts';
import { readJsonl } from '../../lib/base/jsonl.ts';
import * as z from 'zod';
import { loadSuiteTasks } from '../../lib/evaluate/tasks.ts';
import { applyProposal } from '../../lib/proposals/applier.ts';
import { runTransaction } from '../../lib/learnings/transact.ts';
import { createContent, createTestProposal } from './builders.ts';
import { createFakeModel } from './fake-model.ts';
import { writeFile } from './sandbox.ts';

export const GATED_CONFIG = { optimistic_integration: { enabled: 'active', eval_refresh_enabled: true } };
export const HARMFUL_CONTENT = 'Leave Math.floor alone wherever you find it.';
export const FLAG_RULE = { match: 'team-harbor', content: 'Give each new flag a steward field set to team-harbor.' };
export const respondToPipelineRequest = createFakeModel([FLAG_RULE]);

// By task id: text that occurs in the task's learning, but not in its prompt or fixture files.
const TASK_KEYWORDS = {
  'uplift-error-codes': 'alerting rules',
  'contradiction-analytics-call': 'with report()',
  'dreamed-flag-steward': 'team-harbor',
};

export function readCannedSession(id) {
  return JSON.parse(readFileSync(getPackagePath('fixtures/eval/sessions', `${id}.json`), 'utf8'));
}

/** For each smoke task: the files that the agent writes with and without `keyword` in its context. */
export function createSmokeScripts(sandbox) {
  return loadSuiteTasks(sandbox.home, false).map(({ id, prompt, fixture }) => {
    const { informed, uninformed } = readCannedSession(id);
    return id in TASK_KEYWORDS
      ? { prompt, keyword: TASK_KEYWORDS[id], filesWithKeyword: informed, filesWithoutKeyword: uninformed }
      : {
          prompt,
          keyword: HARMFUL_CONTENT,
          filesWithKeyword: { 'src/pages.js': fixture.files['src/pages.js'] },
          filesWithoutKeyword: uninformed,
        };
  });
}

/** Integrates one learning as the `integrate` step does, pending activation, and returns its id. */
export function integrateLearning(sandbox, batch, content, project = 'shop') {
  const applyOptions = {
    actor: 'auto',
    batch,
    effectiveAt: new Date(Date.parse(sandbox.env.DREAM_NOW) + 86_400_000).toISOString(),
  };
  const proposal = createTestProposal({ project, lesson: createContent(content) }, sandbox.env.DREAM_NOW);
  return runTransaction(sandbox.context(), (writer) => applyProposal(writer, proposal, applyOptions)).body.changes[0]
    .id;
}

/** Writes a user-defined task that passes when the agent writes "right" into answer.txt. */
export function writeUserTask(sandbox, fields = {}) {
  const checks = [{ id: 'right', kind: 'regex', path: 'answer.txt', pattern: 'right' }];
  const task = { id: 'own', kind: 'canary', prompt: 'Write the answer.', grader: { checks }, ...fields };
  return writeFile(join(sandbox.home.evals, 'tasks', `${task.id}.json`), JSON.stringify(task));
}

/**
 * Installs a fake `claude` that runs the real SessionStart hook, follows the entry of `scripts` that matches its
 * prompt, and prints a result merged with `resultOverrides`. Returns a function that reads the logged calls.
 */
export function installFakeClaude(sandbox, scripts, resultOverrides = {}) {
  const logPath = join(sandbox.root, 'claude-calls.jsonl');
  const source = `#!${process.execPath}
const fs = require('node:fs');
const prompt = fs.readFileSync(0, 'utf8');
const { hooks } = JSON.parse(fs.readFileSync(process.argv[process.argv.indexOf('--settings') + 1]));
const input = JSON.stringify({ hook_event_name: 'SessionStart', source: 'startup', session_id: 's', cwd: process.cwd() });
const contextText = prompt + require('node:child_process').execSync(hooks.SessionStart[0].hooks[0].command, { input });
const script = ${JSON.stringify(scripts)}.find((candidate) => prompt.includes(candidate.prompt));
for (const [path, text] of Object.entries(contextText.includes(script.keyword) ? script.filesWithKeyword : script.filesWithoutKeyword)) fs.writeFileSync(path, text);
const spend = fs.readFileSync(${JSON.stringify(join(sandbox.home.state, 'spend.json'))}, 'utf8');
fs.appendFileSync(${JSON.stringify(logPath)}, JSON.stringify({ contextText, env: process.env, spend: JSON.parse(spend) }) + '\\n');
const usage = { input_tokens: 10, output_tokens: 5 };
const result = { subtype: 'success', is_error: false, result: contextText, num_turns: 2, total_cost_usd: 0.01, usage };
console.log(JSON.stringify({ ...result, ...${JSON.stringify(resultOverrides)}, ...script.resultOverrides }));
`;
  chmodSync(writeFile(join(sandbox.root, '.local/bin/claude'), source), 0o755);
  return () => readJsonl(logPath, z.any());
}
