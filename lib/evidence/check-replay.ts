import { type Counts, countBy, sumValues } from '../base/collections.ts';
import type { Activity, CallActivity } from '../domain/activity.ts';
import type { Check } from '../domain/check.ts';
import { isWithinScope, type LocationScope } from '../domain/location-scope.ts';
import type { Quote } from '../domain/quote.ts';
import { appliesToProject } from '../domain/scope.ts';
import { formatCount } from '../text/display.ts';
import { collapseWhitespace, truncateEnd } from '../text/truncate.ts';
import { type CheckEvaluator, compileCheck } from '../triggers/checks/evaluate.ts';
import { type CheckState, type CheckVerdict, toCheckEvent } from '../triggers/checks/events.ts';
import { type ActivityTurn, groupSessionTurns } from './turns.ts';

const MAX_EXAMPLES = 5;
const MAX_EXAMPLE_CHARS = 200;
/** A check that would interrupt more than this share of turns without cause is not enforced automatically. */
const MAX_INTERRUPTED_SHARE = 0.2;
/** The minimum denominator of that share, so that two violations in three turns do not hold a check back. */
const MIN_TURN_COUNT = 20;

export interface ReplaySubject {
  check: Check;
  /** `_global` covers all projects. */
  project: string;
  /** A user-authored quote is an objection to the earlier violations in its session. */
  evidence?: readonly Quote[];
  scope?: LocationScope;
}

/** One time that a check applied. */
export interface Opportunity {
  /** The call that matched. For a turn that satisfied a `forbid` check, its first call. */
  call: CallActivity;
  turn: ActivityTurn;
  verdict: CheckVerdict;
}

export type ReplayExample = Pick<CallActivity, 'session' | 'project' | 'at' | 'record' | 'tool' | 'input'>;

export interface ReplaySummary {
  /** What one opportunity is. A `forbid` check applies to each turn in which the agent made a call. */
  unit: 'call' | 'turn';
  /** Excludes `requested`. */
  applied: number;
  violated: number;
  /** Would have been violations, had the user not asked for the call. */
  requested: number;
  violated_sessions: number;
  /** The turns in which the agent made a call. */
  turns: number;
  /** The turns with a violating call that succeeded, and to which the user did not object. */
  interrupted_turns: number;
  /** False if, in some project, `interrupted_turns` is too large a share of `turns` for automatic enforcement. */
  is_sound: boolean;
  /** The latest violation of each of the latest sessions, newest first. */
  examples: ReplayExample[];
  requested_examples: ReplayExample[];
}

export interface CheckReplay {
  summary: ReplaySummary;
  /** Oldest first within each session. */
  opportunities: Opportunity[];
}

/**
 * Replays the check of each of `subjects` over its project's rows of `activity`, which is read once. Returns the
 * results in the order of `subjects`. If `isTurnOpen` is true for a session's last call, that turn's end is not judged.
 */
export function replayChecks(
  subjects: readonly ReplaySubject[],
  activity: Iterable<Activity>,
  isTurnOpen: (lastCall: CallActivity) => boolean = () => false,
): CheckReplay[] {
  if (subjects.length === 0) return [];
  const projects = [...new Set(subjects.map(({ project }) => project))];
  const sessions = groupSessionTurns(
    Iterator.from(activity).filter((row) => projects.some((project) => appliesToProject(project, row.project))),
  ).map((turns) => {
    const lastCall = turns.at(-1)?.calls.at(-1);
    const openTurn = lastCall && isTurnOpen(lastCall) ? turns.at(-1) : undefined;
    return { turns: turns.filter(({ calls }) => calls.length > 0), openTurn };
  });
  return subjects.map((subject) => {
    const evaluate = compileCheck(subject.check, subject.project);
    const projectSessions = sessions.filter(({ turns }) => appliesToProject(subject.project, getTurnProject(turns[0])));
    const opportunities = projectSessions.flatMap(({ turns, openTurn }) =>
      replaySession(subject, evaluate, turns, openTurn),
    );
    const turnCounts = countBy(
      projectSessions.flatMap(({ turns }) => turns),
      getTurnProject,
    );
    return { summary: summarizeReplay(subject, opportunities, turnCounts), opportunities };
  });
}

export function getOpportunityUnit({ kind }: Check): ReplaySummary['unit'] {
  return kind === 'require_before' ? 'call' : 'turn';
}

/** One sentence, which contains no transcript text. */
export function describeReplay({
  unit,
  applied,
  violated,
  requested,
  turns,
  interrupted_turns,
}: ReplaySummary): string {
  if (turns === 0) return 'There is no history to replay it over.';
  const requestedClause = requested > 0 ? `, apart from ${requested} that you asked for` : '';
  if (applied === 0) return `In ${formatCount(turns, 'past turn')} it never applied${requestedClause}.`;
  return `In the past it applied to ${formatCount(applied, unit)} and was violated in ${violated}${requestedClause}; it would have interrupted ${interrupted_turns} of ${formatCount(turns, 'turn')} without an objection from you.`;
}

function replaySession(
  { check, scope = {} }: ReplaySubject,
  evaluate: CheckEvaluator,
  turns: readonly ActivityTurn[],
  openTurn: ActivityTurn | undefined,
): Opportunity[] {
  let state: CheckState = {};
  return turns.flatMap((turn) => {
    const opportunities: Opportunity[] = [];
    const addOpportunity = (call: CallActivity | undefined, verdict: CheckVerdict | null): void => {
      if (!call || !verdict || !isWithinScope(call, scope)) return;
      const isRequested =
        verdict === 'violated' && wasRequested(evaluate, turn, check.kind === 'require_after' ? null : call);
      opportunities.push({ call, turn, verdict: isRequested ? 'requested' : verdict });
    };
    let dueCall: CallActivity | undefined;
    for (const call of turn.calls) {
      const result = evaluate(state, toCheckEvent(call));
      state = result.state;
      if (state.isDue) dueCall ??= call;
      addOpportunity(call, result.verdict);
    }
    const turnEnd = evaluate(state, { kind: 'turn_end' });
    state = turnEnd.state;
    if (turn !== openTurn) addOpportunity(dueCall, turnEnd.verdict);
    if (check.kind !== 'forbid') return opportunities;
    if (opportunities.length === 0)
      addOpportunity(
        turn.calls.find((call) => isWithinScope(call, { ...scope, ...(check.branch && { branch: check.branch }) })),
        'satisfied',
      );
    return opportunities.find(({ verdict }) => verdict === 'violated') ?? opportunities.slice(0, 1);
  });
}

// Evaluating a prompt is costly, so it is deferred until a violation depends on it. A null `call` is the turn's end.
function wasRequested(evaluate: CheckEvaluator, { prompts }: ActivityTurn, call: CallActivity | null): boolean {
  return prompts.some(
    (prompt) => (call === null || prompt.at <= call.at) && evaluate({}, toCheckEvent(prompt)).state.isRequested,
  );
}

function summarizeReplay(
  { check, evidence = [] }: ReplaySubject,
  opportunities: readonly Opportunity[],
  turnCounts: Counts,
): ReplaySummary {
  const violations = opportunities.filter(({ verdict }) => verdict === 'violated');
  const requests = opportunities.filter(({ verdict }) => verdict === 'requested');
  const isOrdinaryWork = ({ call }: Opportunity): boolean =>
    call.outcome === 'ok' &&
    call.error === null &&
    !evidence.some(({ own_words, session, at }) => own_words && session === call.session && at > call.at);
  const interruptedTurns = [...new Set(violations.filter(isOrdinaryWork).map(({ turn }) => turn))];
  return {
    unit: getOpportunityUnit(check),
    applied: opportunities.length - requests.length,
    violated: violations.length,
    requested: requests.length,
    violated_sessions: new Set(violations.map(({ call }) => call.session)).size,
    turns: sumValues(Object.values(turnCounts)),
    interrupted_turns: interruptedTurns.length,
    is_sound: Object.entries(countBy(interruptedTurns, getTurnProject)).every(
      ([project, count]) => count <= MAX_INTERRUPTED_SHARE * Math.max(turnCounts[project] ?? 0, MIN_TURN_COUNT),
    ),
    examples: selectExamples(violations),
    requested_examples: selectExamples(requests),
  };
}

function getTurnProject(turn: ActivityTurn | undefined): string {
  return turn?.calls[0]?.project ?? '';
}

function selectExamples(opportunities: readonly Opportunity[]): ReplayExample[] {
  return [...new Map(opportunities.map(({ call }) => [call.session, call])).values()]
    .sort((left, right) => right.at.localeCompare(left.at))
    .slice(0, MAX_EXAMPLES)
    .map(({ session, project, at, record, tool, input }) => ({
      session,
      project,
      at,
      record,
      tool,
      input: truncateEnd(collapseWhitespace(input), MAX_EXAMPLE_CHARS),
    }));
}
