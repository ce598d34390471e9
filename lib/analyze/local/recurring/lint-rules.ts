import type { CallActivity, LintViolation } from '../../../domain/activity.ts';
import { EDIT_TOOL, getCommands } from '../../../evidence/fixes.ts';
import { FORMAT_COMMANDS, FORMAT_RULE, LINT_COMMAND, MAX_VIOLATIONS_PER_CALL } from '../../../evidence/linters.ts';
import { getCommandHead, isIncidental } from '../../../evidence/programs.ts';
import { diagnoseCall } from '../diagnose.ts';
import { normalizeSeparators } from '../similar-paths.ts';
import { countCallSessions } from '../trigger.ts';
import { createCallQuote, createPitfall, type Finding, listGroups } from './finding.ts';
import { getLintAdvice } from './lint-advice.ts';

/** A violation in a file that the agent had edited earlier in the session. */
interface ReportedViolation extends LintViolation {
  call: CallActivity;
  isCorrected: boolean;
  /** The command that then formatted the file, without operands. */
  formatCommand: string | undefined;
}

const MIN_SESSIONS = 3;
const MIN_CORRECTED_SESSIONS = 2;
const RUNNER_PREFIX = /^(?:(?:uv|poetry|pdm) run|npx|bunx|pnpm(?: exec)?|yarn|python3? -m) /;

/** The lint and format rules that the agent's edits broke in several sessions. `sessions` are ordered by time. */
export function findBrokenLintRules(sessions: readonly CallActivity[][]): Finding[] {
  const groups = listGroups(sessions.flatMap(listViolations), ({ linter, rule }) => `${linter} ${rule}`);
  return groups.flatMap((violations) => {
    const [{ linter, rule, call: firstCall }] = violations;
    const calls = [...new Set(violations.map(({ call }) => call))];
    const corrected = violations.filter(({ isCorrected }) => isCorrected);
    const sessionCount = countCallSessions(calls);
    // A violation that usually stays was there before the edit, or the project does not enforce its rule.
    const minCorrectedCount = Math.max(MIN_CORRECTED_SESSIONS, sessionCount / 2);
    if (sessionCount < MIN_SESSIONS || countCallSessions(corrected.map(({ call }) => call)) < minCorrectedCount)
      return [];
    const isFormat = rule === FORMAT_RULE;
    const advice = isFormat
      ? `Run \`${corrected.at(-1)?.formatCommand}\` for the files that you changed before you lint or commit.`
      : (getLintAdvice(rule, findCommonLimit(corrected)) ?? 'Follow it as you write, and lint before you finish.');
    const ruleName = isFormat ? `the ${linter} format check` : `the ${linter} rule \`${rule}\``;
    const description = { form: `${linter} ${rule}`, error: 'Edited files broke this rule.', advice, worked: null };
    return {
      project: firstCall.project,
      calls,
      evidence: calls.map((call) => createCallQuote(call, description)),
      description,
      lesson: createPitfall(`Edits in this project often fail ${ruleName}. ${advice}`),
    };
  });
}

/** A run from a directory without the project's configuration reports the default limit, so the most frequent wins. */
function findCommonLimit(violations: readonly ReportedViolation[]): number | undefined {
  const countSessions = (group: ReportedViolation[]): number => countCallSessions(group.map(({ call }) => call));
  const groups = listGroups(violations, ({ limit }) => String(limit));
  return groups.sort((left, right) => countSessions(left) - countSessions(right)).at(-1)?.[0].limit;
}

function listViolations(session: readonly CallActivity[]): ReportedViolation[] {
  return session.flatMap((call, index) => {
    if (!call.violations) return [];
    const [earlierCalls, laterCalls] = [session.slice(0, index), session.slice(index + 1)];
    // `findMistakes` reports a commit hook that rejects unformatted code.
    const isHookFailure = diagnoseCall(call).some(({ command }) => command.text.startsWith('git commit'));
    return call.violations
      .filter(({ rule }) => rule !== FORMAT_RULE || !isHookFailure)
      .filter(({ path }) => earlierCalls.some((earlierCall) => isEditOf(earlierCall, path)))
      .map((violation) => {
        const isFormat = violation.rule === FORMAT_RULE;
        const formatCommand = isFormat ? findFormatCommand(violation.linter, laterCalls) : undefined;
        const isCorrected = isFormat ? formatCommand !== undefined : wasCorrected(violation, call, laterCalls);
        return { ...violation, call, isCorrected, formatCommand };
      });
  });
}

/** Any edit counts if `path` is undefined. A linter prints paths relative to a directory that is not recorded. */
function isEditOf({ tool, input, outcome }: CallActivity, path: string | undefined): boolean {
  if (outcome !== 'ok' || !EDIT_TOOL.test(tool)) return false;
  if (path === undefined) return true;
  return `/${normalizeSeparators(input)}`.endsWith(`/${normalizeSeparators(path).replace(/^(?:\.{0,2}\/)+/, '')}`);
}

/** Whether the file was edited again, the same check then ran, and no later call reported `violation`. */
function wasCorrected({ rule, path }: LintViolation, call: CallActivity, laterCalls: readonly CallActivity[]): boolean {
  const lastReportIndex = laterCalls.findLastIndex(
    ({ violations = [] }) =>
      violations.length >= MAX_VIOLATIONS_PER_CALL ||
      violations.some((other) => other.rule === rule && other.path === path),
  );
  const remainingCalls = laterCalls.slice(lastReportIndex + 1);
  const editIndex = remainingCalls.findIndex((laterCall) => isEditOf(laterCall, path));
  const checks = listLintCommands(call);
  const isRerun = (laterCall: CallActivity): boolean =>
    laterCall.outcome === 'ok' && !listLintCommands(laterCall).isDisjointFrom(checks);
  return editIndex >= 0 && remainingCalls.slice(editIndex).some(isRerun);
}

function listLintCommands(call: CallActivity): Set<string> {
  const commands = call.tool === 'Bash' ? getCommands(call).filter(({ argv }) => !isIncidental(argv)) : [];
  return new Set(commands.map(({ argv }) => getCommandHead(argv).join(' ')).filter((head) => LINT_COMMAND.test(head)));
}

/** The entry of `FORMAT_COMMANDS` for `linter`, with the agent's runner, if one of `calls` ran it successfully. */
function findFormatCommand(linter: string, calls: readonly CallActivity[]): string | undefined {
  const formatCommand = FORMAT_COMMANDS[linter] ?? '';
  const [program, ...requiredArguments] = formatCommand.split(' ');
  const commands = calls.filter(({ tool, outcome, error }) => tool === 'Bash' && outcome === 'ok' && !error);
  for (const { typed } of commands.flatMap(getCommands)) {
    const [runner = ''] = RUNNER_PREFIX.exec(typed) ?? [];
    const argv = typed.slice(runner.length).split(' ');
    const isDryRun = argv.some((word) => /^--(?:check|diff)/.test(word));
    if (argv[0] === program && requiredArguments.every((word) => argv.includes(word)) && !isDryRun)
      return runner + formatCommand;
  }
  return undefined;
}
