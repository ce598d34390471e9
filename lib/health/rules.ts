import { formatUtcDay, getDaysSince } from '../base/clock.ts';
import { deduplicateBy } from '../base/collections.ts';
import { requiresReview } from '../domain/proposal.ts';
import type { Problem, Run } from '../domain/run.ts';
import { isModelAbsent } from '../model/destination.ts';
import { getBreakerState } from '../learnings/breaker.ts';
import { formatUsd, formatCount } from '../text/display.ts';
import { FORGET_STEP } from '../runs/pending-forget.ts';
import type { HealthInputs } from './inputs.ts';

const RED_AFTER_DAYS = 3;
const BACKLOG_WARNING_DAYS = 3;
const BACKLOG_STALL_DAYS = 7;
const BUDGET_WARNING_RATIO = 0.6;

/** Returns all problems except those that depend on the age of the last success, which `applyHealthAge` adds. */
export function findHealthProblems(inputs: HealthInputs): Problem[] {
  const rules = [
    checkLastRun,
    checkSteps,
    checkLearn,
    checkBreaker,
    checkGate,
    checkBacklog,
    checkBudget,
    checkClock,
    checkRunRecords,
  ];
  return [...inputs.problems, ...rules.flatMap((rule) => rule(inputs))];
}

export function listNightlyRuns(runs: readonly Run[]): Run[] {
  return runs.filter(({ kind }) => kind === 'night');
}

/** Counts the most recent consecutive days in `runs` whose last run satisfies `predicate`. */
export function countTrailingDays(runs: readonly Run[], predicate: (run: Run) => boolean): number {
  const newestFirst = deduplicateBy(runs.toReversed(), ({ day }) => day);
  const mismatchIndex = newestFirst.findIndex((run) => !predicate(run));
  return mismatchIndex < 0 ? newestFirst.length : mismatchIndex;
}

function checkLastRun({ runs }: HealthInputs): Problem[] {
  const run = listNightlyRuns(runs).at(-1);
  if (!run)
    return [
      createYellowProblem(
        'never_run',
        'No night has run yet.',
        '`dream-daily` runs one now, and `dream setup` schedules them.',
      ),
    ];
  const stepSuffix = run.current_step ? ` during ${run.current_step}` : '';
  const fix =
    'Run `dream-daily`, or wait for the next nightly run. It resumes the unfinished work, and no data is lost.';
  if (run.state === 'interrupted')
    return [createRedProblem('run_interrupted', `The nightly run of ${run.day} was killed${stepSuffix}.`, fix)];
  if (run.state === 'aborted')
    return [createYellowProblem('run_aborted', `The nightly run of ${run.day} was stopped${stepSuffix}.`, fix)];
  return [];
}

/** A step's problems are reported until that step runs again, in a nightly run or through `dream step`. */
function checkSteps({ runs, problems, config }: HealthInputs): Problem[] {
  // Every run retries a pending forget, so only the last run's failure to finish it is current.
  const steps = runs.flatMap((run) =>
    run.steps.filter(({ name }) =>
      name === FORGET_STEP ? run === runs.at(-1) : run.kind === 'night' || run.kind === 'step',
    ),
  );
  const latestSteps = deduplicateBy(steps.toReversed(), ({ name }) => name).reverse();
  const stepProblems = latestSteps
    .flatMap((step) => step.problems)
    .filter(({ code }) => !problems.some((loadProblem) => loadProblem.code === code))
    .filter((problem) => config.model_backend !== 'none' || !isModelAbsent(problem));
  const hasAnalysisFailed =
    latestSteps.some(({ name, status }) => name === 'analyze' && status === 'failed') && stepProblems.length > 0;
  const analysisProblem = createRedProblem(
    'analyze_failed',
    'The last analysis failed. Its evidence remains queued.',
    '`dream step analyze` retries it.',
  );
  return hasAnalysisFailed ? [...stepProblems, analysisProblem] : stepProblems;
}

// Yellow, because the nightly run repeats the work.
function checkLearn({ runs }: HealthInputs): Problem[] {
  const lastRun = runs.at(-1);
  const failedStep = lastRun?.kind === 'learn' ? lastRun.steps.find(({ status }) => status === 'failed') : undefined;
  const cause = failedStep?.problems.find(({ severity }) => severity === 'red');
  return cause
    ? [createYellowProblem('learn_failed', `The last \`dream learn\` failed. ${cause.message}`, cause.fix)]
    : [];
}

function checkBreaker({ store, config, now }: HealthInputs): Problem[] {
  const { since, resume_due } = getBreakerState(store, config);
  if (!since || !resume_due || config.optimistic_integration.enabled === 'off') return [];
  const createProblem = getDaysSince(since, now) >= RED_AFTER_DAYS ? createRedProblem : createYellowProblem;
  return [
    createProblem(
      'breaker_suspended',
      `Anomalies suspended integration on ${formatUtcDay(since)}. It resumes by itself on ${formatUtcDay(resume_due)}.`,
      'See what happened with `dream review`, then run `dream resume`.',
    ),
  ];
}

function checkGate({ runs }: HealthInputs): Problem[] {
  const integrationRuns = listNightlyRuns(runs).filter(({ steps }) => steps.some(({ name }) => name === 'integrate'));
  return ['closed', 'paused'].flatMap((state) => {
    const code = `gate_${state}`;
    const dayCount = countTrailingDays(integrationRuns, ({ steps }) =>
      steps.some(({ name, reason }) => name === 'integrate' && reason === code),
    );
    if (dayCount === 0) return [];
    const message = `The eval gate has been ${state} for ${formatCount(dayCount, 'night')}, so nothing is integrated.`;
    return [
      (dayCount >= RED_AFTER_DAYS ? createRedProblem : createYellowProblem)(
        code,
        message,
        '`dream eval --gate` gives the reason.',
      ),
    ];
  });
}

function checkBacklog({ pending, store, config, now }: HealthInputs): Problem[] {
  const oldestAgeDays = Math.floor(getDaysSince(pending[0]?.created_at ?? now.toISOString(), now));
  if (oldestAgeDays < BACKLOG_WARNING_DAYS) return [];
  const message = `${formatCount(pending.length, 'proposal waits', 'proposals wait')}, the oldest for ${oldestAgeDays} nights.`;
  const hasRecentDecision = store.transactions.some(
    ({ decision, at }) => decision && getDaysSince(at, now) < BACKLOG_STALL_DAYS,
  );
  const hasStalledProposal = pending.some(
    ({ producer, created_at }) => !requiresReview({ producer }) && getDaysSince(created_at, now) >= BACKLOG_STALL_DAYS,
  );
  if (config.optimistic_integration.enabled === 'active' && hasStalledProposal && !hasRecentDecision) {
    const fix = 'Run `dream step integrate` to see why.';
    return [createRedProblem('no_terminal_outcomes', `${message} None was decided in a week.`, fix)];
  }
  const fix = pending.every(requiresReview)
    ? 'Only you can decide: see `dream proposals`.'
    : 'Decide with `dream proposals`, let the nights decide with `dream setup`, or run `dream-close-backlog`.';
  return [createYellowProblem('pending_backlog', message, fix)];
}

// Always yellow: reaching the budget is intended behavior, not a failure.
function checkBudget({ spend, config }: HealthInputs): Problem[] {
  const budgetUsd = config.module_budget_usd_30d;
  if (spend.last_30d <= BUDGET_WARNING_RATIO * budgetUsd) return [];
  const message = `${formatUsd(spend.last_30d)} of the 30-day budget of ${formatUsd(budgetUsd)} is spent.`;
  return [
    createYellowProblem(
      'spend_near_budget',
      message,
      'Raise module_budget_usd_30d, or let analysis pause at the limit.',
    ),
  ];
}

function checkClock({ runs, now }: HealthInputs): Problem[] {
  const futureRun = listNightlyRuns(runs)
    .slice(-2)
    .find(({ started_at }) => getDaysSince(started_at, now) < -1);
  if (!futureRun) return [];
  const message = `The system date is ${formatUtcDay(now)}, but a nightly run already started on ${formatUtcDay(futureRun.started_at)}.`;
  return [
    createYellowProblem(
      'clock_set_back',
      message,
      "Check this machine's date. No data is lost, but recent changes take effect later.",
    ),
  ];
}

function checkRunRecords({ corruptPaths }: HealthInputs): Problem[] {
  return corruptPaths.map((path) =>
    createYellowProblem(
      'corrupt_file',
      `The run record ${path} cannot be read.`,
      'Delete it. It contains only run history.',
    ),
  );
}

function createRedProblem(code: string, message: string, fix: string): Problem {
  return { code, severity: 'red', message, fix };
}

function createYellowProblem(code: string, message: string, fix: string): Problem {
  return { code, severity: 'yellow', message, fix };
}
