import type { Check } from '../../domain/check.ts';
import type { Matcher } from '../../domain/matcher.ts';
import { GLOBAL_PROJECT } from '../../domain/scope.ts';
import { compileTrigger, getNormalizedInput } from '../compile.ts';
import { extractRequiredLiterals } from '../literals.ts';
import { mayMatch } from '../prefilter.ts';
import type { ShellStep } from '../shell/steps.ts';
import { compileStepMatcher } from './call-steps.ts';
import { mayEdit } from './edits.ts';
import { type CheckCallEvent, type CheckEvent, type CheckResult, type CheckState, hasRun } from './events.ts';
import { evaluateRequiredCommand, evaluateRequiredPath, type MatchedSteps } from './require-before.ts';
import { compileRequirement } from './requirement.ts';
import { endTurn, isCallPlanned, type PreparedCheck, startTurn } from './turns.ts';

/** A pure function. It returns the same `state` object if the event does not concern the check. */
export type CheckEvaluator = (state: CheckState, event: CheckEvent) => CheckResult;

const NO_EFFECT_FLAG = /^--(?:help|dry-run(?:=client|=server)?)$/;
const GIT_DRY_RUN = /^git (?:\S+ -h|(?:push|clean|add|rm) (?:\S+ )*-n)(?: |$)/;

/** Adds the literals by which a hook skips `check` without loading a parser. `project` is that of its learning. */
export function prepareCheck(check: Check, project?: string): PreparedCheck {
  const requiredLiterals = check.kind === 'forbid' ? [] : extractRequiredLiterals(check.required);
  return {
    check,
    callLiterals: extractRequiredLiterals(check.call),
    requiredLiterals,
    ...(project === GLOBAL_PROJECT && { isGlobal: true }),
  };
}

export function compileCheck(check: Check, project?: string): CheckEvaluator {
  return compilePreparedCheck(prepareCheck(check, project));
}

/** The one evaluator of hooks, replay and measurement. */
export function compilePreparedCheck(prepared: PreparedCheck): CheckEvaluator {
  const evaluateCall = prepared.isGuard ? compileGuard(prepared) : compileCallEvaluator(prepared);
  return (state, event) => {
    if (event.kind === 'prompt') {
      const isPlanned = event.plan !== undefined && isCallPlanned(prepared, event.plan);
      return { state: startTurn(prepared, isPlanned ? { ...state, isPlanned } : state, event.text), verdict: null };
    }
    if (event.kind === 'turn_end') return endTurn(prepared.check, state);
    const result = evaluateCall(state, event);
    return {
      state: event.outcome === 'pending' || event.outcome === 'refused' ? state : result.state,
      verdict: result.verdict === 'violated' && state.isRequested ? 'requested' : result.verdict,
    };
  };
}

type CallEvaluator = (state: CheckState, event: CheckCallEvent) => CheckResult;

/** A guard matches wherever its `trigger` does, also where a file is only read. */
function compileGuard({ check, callLiterals }: PreparedCheck): CallEvaluator {
  const matchesTrigger = compileTrigger(check.call, callLiterals);
  return (state, { call }) => ({ state, verdict: matchesTrigger(call) ? 'violated' : null });
}

function compileCallEvaluator({ check, callLiterals, requiredLiterals, isGlobal }: PreparedCheck): CallEvaluator {
  const matchCall = compileStepMatcher(check.call);
  const matchRequired = check.kind === 'forbid' ? () => [] : compileRequirement(check.required, requiredLiterals);
  const listCalls = (event: CheckCallEvent): ShellStep[] => {
    const isInProject = (path: string | null): boolean => isGlobal || path === null || !event.isOtherProject?.(path);
    // A project's rule may protect a file that is in no repository, such as a dotfile.
    const isRelevantPath = (path: string): boolean =>
      isInProject(path) || (check.kind === 'forbid' && event.getCheckout?.(path) === null);
    return matchCall(event.call, isRelevantPath).filter(
      (step) =>
        hasEffect(check.call, step) &&
        isOnBranch(check, step, event) &&
        (check.call.kind === 'path_glob' || isInProject(step.directory)),
    );
  };
  return (state, event) => {
    const text = getNormalizedInput(event.call);
    const calls = mayMatch(callLiterals, text) ? listCalls(event) : [];
    if (check.kind === 'forbid') return { state, verdict: calls.length > 0 ? 'violated' : null };
    const requirements = mayMatch(requiredLiterals, text)
      ? matchRequired(event.call).filter((step) => hasEffect(check.required, step))
      : [];
    const steps = { calls, requirements };
    const isCommand = check.kind === 'require_before' && check.required.kind !== 'path_glob';
    const isAffected = calls.length > 0 || requirements.length > 0 || (isCommand && state.isMet && mayEdit(event.call));
    if (!isAffected) return { state, verdict: null };
    if (check.kind === 'require_after') return { state: trackRequireAfter(state, steps, event), verdict: null };
    return (isCommand ? evaluateRequiredCommand : evaluateRequiredPath)(state, steps, event);
  };
}

function trackRequireAfter(
  state: CheckState,
  { calls, requirements }: MatchedSteps,
  event: CheckCallEvent,
): CheckState {
  return {
    ...state,
    ...(calls.length > 0 && event.outcome === 'ok' && { isDue: true }),
    // A required command counts even if it fails, since the agent has then seen the result.
    ...(requirements.length > 0 && hasRun(event) && { isMet: true }),
  };
}

function hasEffect({ value }: Matcher, { layers }: ShellStep): boolean {
  const { argv = [], text = '' } = layers.at(-1) ?? {};
  const flag = argv.find((word) => NO_EFFECT_FLAG.test(word) || (/^-[hn]$/.test(word) && GIT_DRY_RUN.test(text)));
  return flag === undefined || String(value).includes(flag);
}

function isOnBranch({ branch, call }: Check, step: ShellStep, event: CheckCallEvent): boolean {
  if (branch === undefined) return true;
  if (step.checkedOutBranch !== undefined) return step.checkedOutBranch === branch;
  const isFileChange = call.kind === 'path_glob' || event.call.tool !== 'Bash';
  const paths = isFileChange && step.changedPaths.length > 0 ? step.changedPaths : [step.directory];
  return paths.some((path) => path !== null && event.getBranch(path) === branch);
}
