import type { Activity } from '../domain/activity.ts';
import type { Matcher } from '../domain/matcher.ts';
import type { Draft } from '../domain/proposal.ts';
import { appliesToProject, GLOBAL_PROJECT } from '../domain/scope.ts';
import { compileMistake, compileTrigger } from './compile.ts';
import { validateMatcher } from './matcher.ts';
import { findCommonScope, isWithinScope } from '../domain/location-scope.ts';

export type ReplayGate = (draft: Draft) => { reason: string } | null;

/** A trigger that matches more than this share of all calls or prompts is too broad. */
const MAX_SHARE = { call: 0.25, prompt: 0.5 };
/** The minimum denominator of that share, so that three commits among five calls do not reject a trigger. */
const MIN_HISTORY_ROWS = { call: 60, prompt: 20 };
/** A local trigger predicts that the call will fail, so most of its matches must be failures. */
const MIN_PRECISION = 0.5;

/** Replays each draft's trigger over its project's `activity`, and rejects one that matches too much correct work. */
export function createReplayGate(activity: Iterable<Activity>, drafts: readonly Draft[]): ReplayGate {
  const rows = drafts.some((draft) => draft.lesson?.trigger) ? [...activity] : [];
  const rowsByProject = new Map<string, Activity[]>();
  const listProjectRows = (project: string): Activity[] =>
    rowsByProject.getOrInsertComputed(project, () => rows.filter((row) => appliesToProject(project, row.project)));
  return (draft) => {
    const { trigger, mistake } = draft.lesson ?? {};
    if (!trigger) return null;
    if (validateMatcher(trigger) || (mistake && validateMatcher(mistake))) return { reason: 'trigger_invalid' };
    // A local learning from one package is delivered only there.
    const scope =
      draft.producer === 'local' && draft.project !== GLOBAL_PROJECT
        ? { package: findCommonScope(draft.evidence).package }
        : {};
    const history = listProjectRows(draft.project).filter((row) => isWithinScope(row, scope));
    const matchedRows = history.filter(compileTrigger(trigger));
    const isCorrect = createCorrectWorkPredicate(mistake ?? null);
    const isTooBroad = (['call', 'prompt'] as const).some((kind) => {
      const totalCount = history.filter((row) => row.kind === kind).length;
      const correctCount = matchedRows.filter((row) => row.kind === kind && isCorrect(row)).length;
      return correctCount > MAX_SHARE[kind] * Math.max(totalCount, MIN_HISTORY_ROWS[kind]);
    });
    if (isTooBroad) return { reason: 'trigger_too_broad' };
    // Earlier calls are ignored: the behavior may have changed at the first failure, as when a directory becomes
    // ignored.
    const firstEvidenceTime = draft.evidence.map(({ at }) => at).sort()[0] ?? '';
    const calls = matchedRows.filter((row) => row.kind === 'call' && row.at >= firstEvidenceTime);
    const isImprecise =
      draft.producer === 'local' && calls.filter(isCorrect).length > (1 - MIN_PRECISION) * calls.length;
    return isImprecise ? { reason: 'trigger_imprecise' } : null;
  };
}

// A successful call can still be the mistake, as `npm install` is in a pnpm project. But a `mistake` as broad as the
// trigger must not exempt its matches, so it counts only if it names a subcommand or the row has an error.
function createCorrectWorkPredicate(mistake: Matcher | null): (row: Activity) => boolean {
  const matchesMistake = mistake ? compileMistake(mistake) : () => false;
  const hasSubcommand = mistake?.kind === 'command_prefix' && mistake.value.trim().includes(' ');
  return (row) => {
    if (row.kind === 'prompt') return true;
    return row.outcome === 'ok' && !((hasSubcommand || row.error !== null) && matchesMistake(row));
  };
}
