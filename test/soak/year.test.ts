import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { refreshHealth } from '../../lib/health/state.ts';
import { PIPELINE_STEPS } from '../../lib/pipeline/plan.ts';
import { runLearn } from '../../lib/pipeline/learn.ts';
import { withRun } from '../../lib/pipeline/lifecycle.ts';
import { runStep } from '../../lib/pipeline/step.ts';
import { createHookSandbox } from '../support/hooks.ts';
import { answerPipelineRequest } from '../support/kill-harness.ts';
import { startModelServer } from '../support/model-server.ts';
import { getTimeAfterDays, readDirectoryFiles } from '../support/sandbox.ts';
import { createClaudeSession } from '../support/transcripts.ts';

const TRANSCRIPT_RETENTION_DAYS = 30;

/** Sums file sizes by the first two path segments, omitting segments that contain a digit (dates and ids). */
function measureFileSizes(homeDirectory) {
  const sizesByPrefix = {};
  for (const [path, text] of Object.entries(readDirectoryFiles(homeDirectory))) {
    const pathPrefix = path
      .split('/')
      .slice(0, 2)
      .filter((part) => !/\d/.test(part))
      .join('/');
    sizesByPrefix[pathPrefix] = (sizesByPrefix[pathPrefix] ?? 0) + text.length;
  }
  return sizesByPrefix;
}

test.each([
  ['a key', true],
  ['no key', false],
])(
  'with %s, file sizes stay bounded over a year of nights and learn runs, except for the journal and the evidence queue',
  async (_, hasApiKey) => {
    const sandbox = createHookSandbox([], { optimistic_integration: { enabled: 'active' } });
    if (hasApiKey) (await startModelServer(answerPipelineRequest)).connect(sandbox);
    const transcriptPaths = [];
    const maxSizesByPeriod = { 245: {}, 365: {} };
    for (let day = 0; day <= 365; day++) {
      sandbox.setClock(day - 0.5);
      await sandbox.startSession({ session_id: `s${day}` });
      const session = createClaudeSession({ id: `s${day}`, cwd: sandbox.cwd, at: getTimeAfterDays(day - 0.5) });
      for (let turnIndex = 0; turnIndex < 10; turnIndex++)
        session.user(`Look at ticket ${day}-${turnIndex}, please.`).bash(`git show HEAD~${turnIndex}`).say('Done.');
      if (day % 3 === 0) session.fail('pytest', 'bash: pytest: command not found', 127).bash('uv run pytest');
      if (day % 5 === 0) session.user(`Never touch module${day % 100}.`).say('OK.');
      transcriptPaths.push(session.save(sandbox));
      sandbox.setClock(day - 0.4);
      expect((await runLearn(sandbox.context(), () => {})).state).toBe('completed');
      // The night reads the rest of the file from the cursor that `learn` left.
      session
        .resumeAt(getTimeAfterDays(day - 0.3))
        .user(`Close ticket ${day}-0, please.`)
        .say('Done.')
        .save(sandbox);
      if (transcriptPaths.length > TRANSCRIPT_RETENTION_DAYS) rmSync(transcriptPaths.shift());

      sandbox.setClock(day);
      const context = sandbox.stepContext();
      const plan = { kind: 'night', day: context.day, offline: false, signal: new AbortController().signal };
      const { run } = await withRun(context, plan, async ({ id, recordStep }) => {
        for (const name of PIPELINE_STEPS) await recordStep(name, () => runStep(name, { ...context, run: id }));
      });
      expect(run.steps.filter(({ status }) => status === 'failed')).toEqual([]);
      refreshHealth(context);
      const maxSizes = maxSizesByPeriod[day <= 245 ? 245 : 365];
      for (const [pathPrefix, size] of Object.entries(measureFileSizes(sandbox.home.root)))
        maxSizes[pathPrefix] = Math.max(size, maxSizes[pathPrefix] ?? 0);
    }
    console.table(
      Object.fromEntries(
        Object.keys(maxSizesByPeriod[365]).map((pathPrefix) => [
          pathPrefix,
          { 245: maxSizesByPeriod[245][pathPrefix], 365: maxSizesByPeriod[365][pathPrefix] },
        ]),
      ),
    );
    // Linear growth from day 245 to day 365 would give a ratio of 1.49.
    const growingPrefixes = Object.keys(maxSizesByPeriod[365]).filter(
      (pathPrefix) => maxSizesByPeriod[365][pathPrefix] > 1.2 * (maxSizesByPeriod[245][pathPrefix] ?? 0) + 2000,
    );
    // Without an API key, unanalyzed evidence remains queued.
    expect(growingPrefixes.filter((pathPrefix) => pathPrefix !== 'store')).toEqual(
      hasApiKey ? [] : ['evidence/queue.jsonl'],
    );
  },
  3_600_000,
);
