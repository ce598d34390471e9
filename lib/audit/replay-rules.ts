import { getHoursSince } from '../base/clock.ts';
import { createHashId } from '../base/hash.ts';
import type { Activity, Session } from '../domain/activity.ts';
import { AUDIT_STATUSES, type AuditedRule } from '../domain/audit.ts';
import type { Check } from '../domain/check.ts';
import { type CheckReplay, replayChecks } from '../evidence/check-replay.ts';
import { truncateEnd } from '../text/truncate.ts';
import { compileStepMatcher } from '../triggers/checks/call-steps.ts';
import type { RuleTimeReader } from './rule-times.ts';
import type { InstructionRule, RuleSource } from './rules.ts';
import type { CompiledRule } from './storage.ts';

export interface AuditedSession extends Pick<Session, 'agent' | 'started_at'> {
  activity: Activity[];
}

export interface RuleReplayOptions {
  project: string;
  sessions: readonly AuditedSession[];
  now: Date;
  readRuleTime: RuleTimeReader;
  formatPath: (path: string) => string;
}

const RULE_ID_CHARS = 8;
const MAX_EXAMPLES = 3;
/** Its path would push the subcommand out of a truncated example. */
const GIT_DIRECTORY_OPTION = /(?<=^git) -C \S+/;
const MAX_EXAMPLE_CHARS = 200;
/** A session whose last call is this recent may still do what a `require_after` check asks for. */
const OPEN_TURN_HOURS = 1;

/** One entry for each check of `rule`, or one if it has none. None if the model found no rule in the passage. */
export function replayRule(
  rule: InstructionRule,
  compiled: CompiledRule | undefined,
  options: RuleReplayOptions,
): AuditedRule[] {
  if (compiled?.is_rule === false) return [];
  const { key, text, heading } = rule;
  const sources = rule.sources.map((source) => ({ ...source, since: options.readRuleTime(source) }));
  const [{ path, line }] = rule.sources;
  const createEntry = (check: Check | null, status: AuditedRule['status']): AuditedRule => ({
    id: createHashId(options.project, key, check).slice(0, RULE_ID_CHARS),
    text,
    heading,
    file: options.formatPath(path),
    line,
    agents: [...new Set(sources.map(({ agent }) => agent.displayName))],
    since: sources[0]?.since ?? null,
    status,
    check,
    counts: null,
    before: null,
    examples: [],
  });
  if (!compiled?.checks.length) return [createEntry(null, compiled ? 'uncheckable' : 'not_compiled')];

  const { counted = [], earlier = [] } = Object.groupBy(options.sessions, (session) => {
    const loadedSources = sources.filter((source) => isLoadedIn(source, session));
    if (loadedSources.length === 0) return 'other';
    return loadedSources.some(({ since }) => session.started_at >= (since ?? '')) ? 'counted' : 'earlier';
  });
  const directory = sources.map((source) => source.directory).sort()[0] ?? '';
  return compiled.checks.map((check): AuditedRule => {
    if (!check) return createEntry(null, 'invalid_check');
    const replay = replayCheck(check, counted, directory, options);
    const before = replayCheck(check, earlier, directory, options)?.summary;
    if (!replay || counted.length + earlier.length === 0) return createEntry(check, 'not_loaded');
    const { unit, applied, violated, requested, violated_sessions } = replay.summary;
    return {
      ...createEntry(check, violated > 0 ? 'broken' : applied > 0 ? 'followed' : 'never_applied'),
      counts: {
        unit,
        applied,
        broken: violated,
        requested,
        sessions: counted.length,
        broken_sessions: violated_sessions,
      },
      before: before?.applied ? { applied: before.applied, broken: before.violated } : null,
      examples: listExamples(check, replay, options),
    };
  });
}

/** By status, then most violations first, then fewest opportunities for a broken rule and most for another. */
export function compareWorstFirst(left: AuditedRule, right: AuditedRule): number {
  const appliedDifference = (left.counts?.applied ?? 0) - (right.counts?.applied ?? 0);
  return (
    AUDIT_STATUSES.indexOf(left.status) - AUDIT_STATUSES.indexOf(right.status) ||
    (right.counts?.broken ?? 0) - (left.counts?.broken ?? 0) ||
    (left.status === 'broken' ? appliedDifference : -appliedDifference)
  );
}

function isLoadedIn({ agent, directory }: RuleSource, session: AuditedSession): boolean {
  return (
    agent.transcripts.agentName === session.agent &&
    (directory === '' || session.activity.some((row) => `${row.directory}/`.startsWith(`${directory}/`)))
  );
}

/** Counts only the calls in `directory`, or all calls if it is ''. */
function replayCheck(
  check: Check,
  sessions: readonly AuditedSession[],
  directory: string,
  { project, now }: Pick<RuleReplayOptions, 'project' | 'now'>,
): CheckReplay | undefined {
  // A scope is matched against `package`, but a directory with an instruction file need not have a manifest.
  const activity = sessions
    .flatMap((session) => session.activity)
    .map((row) => (directory ? { ...row, package: row.directory ?? '' } : row));
  return replayChecks(
    [{ check, project, scope: { package: directory } }],
    activity,
    ({ at }) => getHoursSince(at, now) < OPEN_TURN_HOURS,
  )[0];
}

/** Quotes the command or path that matched, which in a compound line is seldom at the start. */
function listExamples(
  check: Check,
  { summary, opportunities }: CheckReplay,
  { formatPath }: Pick<RuleReplayOptions, 'formatPath'>,
): AuditedRule['examples'] {
  const matchSteps = compileStepMatcher(check.call);
  return summary.examples.slice(0, MAX_EXAMPLES).map(({ session, record, at, input }) => {
    const call = opportunities.find((opportunity) => opportunity.call.record === record)?.call;
    const command = call && matchSteps(call)[0]?.layers[0]?.typed.replace(GIT_DIRECTORY_OPTION, '');
    return { session, record, at, call: truncateEnd(command ?? formatPath(input), MAX_EXAMPLE_CHARS) };
  });
}
