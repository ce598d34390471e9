// Reduces a tool call to steps, and matches the `call` and `required` of a check against them.
import type { Matcher } from '../../domain/matcher.ts';
import { collapseWhitespace } from '../../text/truncate.ts';
import { compileLazily, type MatchedCall, memoizeByIdentity, parseScriptCached } from '../compile.ts';
import { hasCommandPrefix, type TextPredicate } from '../matcher.ts';
import { MENTION } from '../shell/mentions.ts';
import { parseSteps, type ShellStep } from '../shell/steps.ts';
import { EDIT_TOOLS } from './edits.ts';

export type StepMatcher = (call: MatchedCall, isRelevantPath?: (path: string) => boolean) => ShellStep[];

// The quoted arguments of these programs are statements that they execute.
const EXECUTING_PROGRAM = /^(?:psql|mysql|sqlite3|mongosh|redis-cli|ssh|eval|docker|kubectl)$/;
const QUOTED_TEXT = /["'].*\s/;
const OPERATOR = /[|&;<>]/;
const REGEX_OPERATOR = /\\\||\[\||[&;<>]/;
// The input of other tools is a query, a description or a path that is only read.
const ACTION_TOOLS = new Set([...EDIT_TOOLS, 'WebFetch', 'Skill']);

/** A call of a tool other than the shell is one step without commands. */
export const listSteps: (call: MatchedCall) => ShellStep[] = memoizeByIdentity((call) => {
  if (call.tool === 'Bash') return parseSteps(call.input);
  const changedPaths = EDIT_TOOLS.has(call.tool) ? call.input.split('\n') : [];
  return [{ layers: [], prerequisites: new Set(), directory: '.', checkedOutBranch: undefined, changedPaths }];
});

/** Returns a function that lists the steps of a call that match `matcher`. A `path_glob` matches a changed file. */
export function compileStepMatcher(matcher: Matcher): StepMatcher {
  const predicate = compileLazily(matcher);
  if (matcher.kind === 'path_glob')
    return (call, isRelevantPath = () => true) =>
      listSteps(call).filter(({ changedPaths }) =>
        changedPaths.some((path) => predicate(path) && isRelevantPath(path)),
      );
  const prefix = matcher.kind === 'command_prefix' ? collapseWhitespace(matcher.value.normalize()) : null;
  const spansCommands = (matcher.kind === 'regex' ? REGEX_OPERATOR : OPERATOR).test(String(matcher.value));
  const matchesStep = ({ layers }: ShellStep): boolean =>
    layers.some(({ text, typed }) =>
      prefix === null
        ? matchesOutsideQuotes(predicate, text, layers)
        : [text, typed].some((line) => hasCommandPrefix(line.normalize(), prefix)),
    );
  return (call) => {
    const steps = listSteps(call);
    if (call.tool !== 'Bash')
      return prefix === null && ACTION_TOOLS.has(call.tool) && predicate(call.input) ? steps : [];
    const matchedSteps = steps.filter(matchesStep);
    if (matchedSteps.length > 0 || !spansCommands) return matchedSteps;
    // A pattern that spans several commands is attributed to the last one. The `$` keeps `^` within one command.
    const allLayers = steps.flatMap(({ layers }) => layers);
    return matchesOutsideQuotes(predicate, `$ ${parseScriptCached(call).outline}`, allLayers) ? steps.slice(-1) : [];
  };
}

/** Whether `predicate` matches `text`, other than wholly inside one of the text arguments of `layers`. */
function matchesOutsideQuotes(predicate: TextPredicate, text: string, layers: ShellStep['layers']): boolean {
  if (!predicate(text)) return false;
  const mentions = layers
    .flatMap(({ argv: [program = '', ...args] }) => {
      if (program === 'echo' || program === 'printf') return [args.join(' ')];
      return EXECUTING_PROGRAM.test(program) ? [] : args.filter((argument) => QUOTED_TEXT.test(argument));
    })
    .filter(predicate);
  return predicate(mentions.reduce((masked, mention) => masked.replace(mention, MENTION), text));
}
