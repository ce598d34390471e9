import { formatUtcDay } from '../../lib/base/clock.ts';
import { appendJsonl } from '../../lib/base/jsonl.ts';
import { runManualConsolidation } from '../../lib/pipeline/manual-consolidation.ts';
import { addActivity, addSessions } from '../../lib/evidence/activity.ts';
import { runTransaction } from '../../lib/learnings/transact.ts';
import { openProjectRegistry } from '../../lib/projects/registry.ts';
import { openStore } from '../../lib/learnings/store.ts';
import { seedLearnings } from '../support/builders.ts';
import { getTimeAfterDays, createSandbox } from '../support/sandbox.ts';

export const DUPLICATE_PAIRS = [
  ['Run the migrations before starting the server.', 'run the migrations before starting the server'],
  ['Keep commit subjects short.', 'Keep commit subjects short!'],
  ['Answer in plain words.', 'Answer in  plain words'],
];

/** Creates a sandbox whose store contains `learnings`, with helper methods for consolidation tests. */
export function createConsolidationSandbox(learnings = [], config?) {
  const sandbox = createSandbox(config);
  const getStore = () => openStore(sandbox.context());
  let recordCount = 0;
  const createOccurrence = (session) => ({
    record: `r${recordCount++}`,
    session,
    at: sandbox.env.DREAM_NOW,
    project: 'shop',
  });
  const appendActivity = (row) => addActivity(sandbox.home, [row], sandbox.context().now());
  return Object.assign(sandbox, {
    seededLearnings: seedLearnings(sandbox.context(), learnings),
    getStore,
    listLiveLearnings: () => getStore().listLive(sandbox.context().config),
    runConsolidation: (options) => runManualConsolidation(sandbox.context(), options),
    detectProposals: async (...detectors) => {
      const { diff, record } = await sandbox.runConsolidation({
        detectors: detectors.length > 0 ? detectors : undefined,
      });
      if (record.problems.length > 0) throw new Error(record.problems[0].message);
      return diff.proposals;
    },
    editLearning: (id, fields) =>
      runTransaction(sandbox.context(), ({ store, record }) => {
        const before = store.getHead(id);
        record({
          actor: 'person',
          op: 'edit',
          project: before.project,
          changes: [{ id, before, after: { ...before, ...fields } }],
        });
      }),
    recordPrompt: (text, session = 's1') => appendActivity({ kind: 'prompt', ...createOccurrence(session), text }),
    recordCall: (session, input, error = null) =>
      appendActivity({
        kind: 'call',
        ...createOccurrence(session),
        tool: 'Bash',
        input,
        outcome: error ? 'failed' : 'ok',
        error,
      }),
    recordDeliveries(ids, ...sessions) {
      const at = sandbox.env.DREAM_NOW;
      const rows = sessions.map((session) => ({ at, session, project: 'shop', event: 'SessionStart', learnings: ids }));
      appendJsonl(`${sandbox.home.injectionLog}/${formatUtcDay(at)}.jsonl`, rows);
    },
    /** Adds `count` sessions that ended an hour ago. */
    recordSessions(count) {
      const at = getTimeAfterDays(-1 / 24, sandbox.env.DREAM_NOW);
      const createSession = () => ({
        id: `w${recordCount++}`,
        agent: 'claude',
        project: 'shop',
        started_at: at,
        last_at: at,
      });
      addSessions(sandbox.home, Array.from({ length: count }, createSession), sandbox.context().now());
    },
    registerProjectDirectory(directory) {
      const projects = openProjectRegistry(sandbox.home);
      projects.resolve(directory);
      projects.save();
    },
  });
}

/** Creates one element of `changes` in a model response. */
export function createReviewChange(action, learnings, fields = {}) {
  const ids = learnings.map((learning) => learning.id ?? learning);
  return { action, ids, content: null, category: null, outdated_by: null, reason: 'Tidier.', confidence: 9, ...fields };
}

export function createReviewResponse(...changes) {
  return { answer: { changes, summary: 'Looked at everything.' } };
}

export function createNumberedLearnings(count, padding = '') {
  return Array.from({ length: count }, (_, index) => `Queue q${index} drains into bucket b${index}.${padding}`);
}
