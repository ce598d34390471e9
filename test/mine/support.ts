import { runStep } from '../../lib/pipeline/step.ts';
import { readTranscriptHistory } from '../../lib/mine/history.ts';
import { readQueue } from '../../lib/evidence/queue.ts';
import { createSandbox } from '../support/sandbox.ts';

export const runMineStep = (sandbox, overrides?) => runStep('mine', sandbox.stepContext(overrides));

export const listTexts = (evidence, kind = 'human_turn') =>
  evidence.filter((row) => row.kind === kind).map((row) => row.text);

export const listQueuedTurns = (sandbox) => listTexts(readQueue(sandbox.home));

export const listProblemCodes = ({ problems }) => problems.map(({ code }) => code);

/** All that the sessions hold, with the human turns and the calls picked out. */
export async function mineSessions(...sessions) {
  const sandbox = createSandbox();
  for (const session of sessions) session.save(sandbox);
  const history = await readTranscriptHistory(sandbox.context());
  const calls = history.activity.filter((row) => row.kind === 'call');
  return { ...history, turns: history.evidence.filter((row) => row.kind === 'human_turn'), calls };
}
