import type { StepContext } from '../domain/context.ts';
import type { Evidence } from '../domain/evidence.ts';
import { createSuccessOutcome } from '../domain/outcome.ts';
import type { Outcome } from '../domain/run.ts';
import { compactQueue, readQueue } from '../evidence/queue.ts';
import { openModel, type OpenModelResult } from '../model/model.ts';
import { getModelProblems } from '../model/status.ts';
import { isInScope } from '../projects/scope.ts';
import { AnalysisContext } from './context.ts';
import { runLocalProducer } from './local/produce.ts';
import { loadAnalysisPrompts } from './map-reduce/prompts.ts';
import { runMapReduce } from './map-reduce/run.ts';
import { QueueCheckpoint } from './queue-checkpoint.ts';
import { expireCandidates, requeueProposals } from './requeue.ts';
import { queueStatedRules } from './stated/produce.ts';
import { createRetypedDrafts } from './stated/retyped.ts';

export interface AnalysisSelection {
  includeLocalMistakes: boolean;
  /** Picks the `queued` evidence that goes to the model. Null leaves the model out. */
  selectEvidence(queued: Evidence[]): Evidence[] | null;
}

const EVERYTHING: AnalysisSelection = { includeLocalMistakes: true, selectEvidence: (queued) => queued };

/** Runs the producers, and saves their proposals. */
export async function runAnalysis(context: StepContext, selection: AnalysisSelection = EVERYTHING): Promise<Outcome> {
  const { home, isIncremental } = context;
  const analysis = new AnalysisContext(context);
  if (!isIncremental) requeueProposals(analysis);
  const opened = openModel(context);
  const checkpoint = opened.ok || isIncremental ? null : new QueueCheckpoint(context, analysis.store);
  const skippedCount = checkpoint && !context.isForced ? checkpoint.readWaitingCount() : null;
  const rows = skippedCount === null ? readQueue(home, { recentOnly: isIncremental }) : [];
  const queued = rows.filter(({ project }) => isInScope(context, project));
  queueStatedRules(analysis, queued);
  const local = selection.includeLocalMistakes ? runLocalProducer(context, analysis.store) : { drafts: [], counts: {} };
  analysis.proposeDrafts(local.drafts);
  const { problems, prompts } = await runModelAnalysis(analysis, opened, queued, selection);
  if (!isIncremental) {
    expireCandidates(analysis);
    compactQueue(home);
    const waitingCount = skippedCount ?? queued.length - (analysis.counts.evidence_analysed ?? 0);
    analysis.incrementCount('evidence_waiting', waitingCount);
    checkpoint?.save(waitingCount);
  }
  analysis.incrementCount('candidates_waiting', analysis.state.candidates.length);

  const counts = { ...local.counts, proposals: 0, ...analysis.counts };
  const outcome = createSuccessOutcome({ counts, problems, prompts });
  const redProblem = problems.find(({ severity }) => severity === 'red');
  return redProblem ? { ...outcome, status: 'failed', reason: redProblem.code } : outcome;
}

async function runModelAnalysis(
  analysis: AnalysisContext,
  opened: OpenModelResult,
  queued: Evidence[],
  selection: AnalysisSelection,
): Promise<Pick<Outcome, 'problems' | 'prompts'>> {
  const { context } = analysis;
  if (!opened.ok) {
    if (!context.isIncremental) analysis.proposeDrafts(createRetypedDrafts(analysis, queued));
    return { problems: getModelProblems(context.home, opened.problem) };
  }
  const evidence = selection.selectEvidence(queued);
  if (evidence === null) return { problems: [] };
  const prompts = loadAnalysisPrompts(context.home);
  const problems = await runMapReduce(analysis, opened.model, prompts, evidence);
  return { problems, prompts: { map: prompts.map.hash, reduce: prompts.reduce.hash } };
}
