import { finalizeDrafts } from '../../../lib/proposals/finalize.ts';
import { createLocalDrafts } from '../../../lib/analyze/local/drafts.ts';
import { CallHistory } from '../../../lib/analyze/local/call-history.ts';
import { configSchema } from '../../../lib/domain/config.ts';
import { Store } from '../../../lib/learnings/store.ts';
import { getTimeAfterDays } from '../../support/sandbox.ts';

export const config = configSchema.parse({});

/** One session at midday. A step is a successful command, `[command, error]`, or the fields of a call. */
export function createSession(day, steps, project = 'shop') {
  const id = `${project}-${day}`;
  return steps.map((step, index) => {
    const failure = Array.isArray(step) && { input: step[0], error: step[1], outcome: 'failed' };
    const fields = failure || (typeof step === 'string' ? { input: step } : step);
    const at = getTimeAfterDays(day + 0.35 + index / 1440);
    const call = { kind: 'call', record: `${id}-${index}`, session: id, at, project, tool: 'Bash' };
    return { ...call, outcome: 'ok', error: null, ...fields };
  });
}

/** Returns the learnings that a first run proposes from `sessions`. */
export function proposeLearnings(...sessions) {
  const now = new Date(getTimeAfterDays(60));
  const store = new Store([], now);
  const drafts = createLocalDrafts(new CallHistory().add(sessions.flat()), store, config);
  const { proposals } = finalizeDrafts(drafts, {
    store,
    pending: [],
    runMetadata: { run: 'run', day: '2027-03-05', now },
  });
  return proposals.map(({ project, lesson, evidence }) => ({ project, evidence, ...lesson }));
}
