import { parseScript } from '../triggers/shell/commands.ts';
import { getBaseName, getProgramName, removeQuotes } from './programs.ts';
import {
  CHECK_RUN,
  EQUIVALENT_PROGRAMS,
  NEUTRAL_FLAG_WORDS,
  NEUTRAL_SHORT_FLAG,
  NEUTRAL_WRAPPER,
  PROJECT_RUNNER,
  READ_ONLY_COMMAND,
  SAFE_ASSIGNMENT,
  SETUP_COMMAND,
} from './safe-commands.ts';

export interface Correction {
  /** One command, as typed. */
  failed: string;
  error: string;
  /** One command, after any setup commands. `…` stands for arguments that are those of `failed`. */
  fixed: string;
}

interface Invocation {
  assignments: string[];
  /** The normalized program and its arguments, without runners and neutral wrappers. */
  argv: string[];
}

export const ELISION = '…';
const ASSIGNMENTS = /^(?:env )?(\w+=(?:"[^"]*"|'[^']*'|\S)*)(?: |$)/;
const DEFAULT_BRANCH = /^(?:origin\/)?(?:main|master|trunk|develop)$/;
// These two only narrow what the allowlists accept, for example a respelling of a command that was destructive already.
const DESTRUCTIVE_WORD =
  /(?:^|[\s:_/-])(?:rm|rmdir|sudo|doas|delete|remove|drop|destroy|purge|prune|clean|clear|reset|restore|discard|wipe|truncate|kill|force|hard|overwrite|skip\w*|ignore|disable|bypass|insecure|unsafe|admin|no-verify|no-gpg-sign)(?:$|[\s:=_-])| -Dskip|^git (?:checkout (?:.* )?(?:--|\.)|push (?:.* )?[+:]\S+|branch (?:.* )?-[DM]|(?:\S+ )+-f)(?: |$)|^(?:jest|vitest|npm) (?:.* )?(?:-u|--update\w*)(?: |$)/;
const PROTECTIVE_FLAG =
  /dry|check|preview|plan|simulat|what-?if|noop|safe|keep|backup|interactive|confirm|lease|frozen|locked|ff-only|verify|sign|exclude|^--no-|^-[a-zA-Z]+$/;

/**
 * Whether `fixed` is a known-safe correction of `failed`: it runs the same operation in another directory, environment
 * or spelling, or both commands are read-only, or both are checks. Any other change is rejected.
 */
export function isSafeCorrection({ failed, error, fixed }: Correction): boolean {
  const commands = [...new Set(parseScript(fixed).commands.map(({ typed }) => typed))];
  const command = commands.pop();
  if (command === undefined || !commands.every(isSetupCommand)) return false;
  const [original, corrected] = [parseInvocation(failed), parseInvocation(command)];
  if (![...original.assignments, ...corrected.assignments].every((text) => SAFE_ASSIGNMENT.test(text))) return false;
  const bothMatch = (pattern: RegExp): boolean =>
    [original, corrected].every(({ argv }) => pattern.test(argv.join(' ')));
  if (bothMatch(READ_ONLY_COMMAND)) return true;
  if (isDestructive(corrected.argv.join(' '))) return false;
  if (original.argv[0] === 'rm' && corrected.argv[0] === 'trash') return true;
  return bothMatch(CHECK_RUN) || isSameOperation(original.argv, corrected.argv, error);
}

/** Whether `command` explicitly discards work or bypasses a safeguard. False does not mean that it is safe. */
export function isDestructive(command: string): boolean {
  return !READ_ONLY_COMMAND.test(command) && DESTRUCTIVE_WORD.test(command);
}

/** Whether `typed` only selects the directory, toolchain or environment of later commands. */
export function isSetupCommand(typed: string): boolean {
  const exported = /^export (\S+)$/.exec(typed)?.[1];
  return exported ? SAFE_ASSIGNMENT.test(exported) : SETUP_COMMAND.test(typed.replace(/"[^"]*"|'[^']*'/g, '_'));
}

function parseInvocation(typed: string): Invocation {
  const assignments: string[] = [];
  let rest = typed;
  for (;;) {
    const assignment = ASSIGNMENTS.exec(rest);
    const prefix = assignment ?? PROJECT_RUNNER.exec(rest) ?? NEUTRAL_WRAPPER.exec(rest);
    if (!prefix) break;
    if (assignment?.[1]) assignments.push(assignment[1]);
    rest = rest.slice(prefix[0].length);
  }
  rest = rest.replace(/^\S+/, (program) => (/^(?:base64|md5)$/.test(program) ? program : getProgramName(program)));
  rest = rest.replace(/^git -C \S+/, 'git');
  for (const [name, pattern] of EQUIVALENT_PROGRAMS) rest = rest.replace(pattern, name);
  return { assignments, argv: rest.split(' ').map(removeQuotes).filter(Boolean) };
}

function isSameOperation(failedArgv: readonly string[], fixedArgv: readonly string[], error: string): boolean {
  if (failedArgv[0] !== fixedArgv[0]) return false;
  const isElided = fixedArgv.includes(ELISION);
  const addedWords = fixedArgv.filter((word) => word !== ELISION && !failedArgv.includes(word));
  const removedWords = failedArgv.filter((word) => !fixedArgv.includes(word));
  const isNeutral = (word: string, argv: readonly string[]): boolean => {
    const previous = argv[argv.indexOf(word) - 1] ?? '';
    // An operand that follows a changed flag is that flag's value.
    const isValue = !word.startsWith('-') && [...addedWords, ...removedWords].includes(previous);
    return isNeutralFlag(isValue ? previous : word, failedArgv[0] ?? '');
  };
  const isRejectedFlag = (word: string): boolean => word.startsWith('-') && error.includes(getFlagName(word));
  return (
    addedWords.every(
      (word) =>
        isNeutral(word, fixedArgv) || removedWords.some((removedWord) => isRespelling(removedWord, word, error)),
    ) &&
    removedWords.every(
      (word) =>
        addedWords.some((replacement) => isRespelling(word, replacement, error)) ||
        (isElided && !word.startsWith('-')) ||
        (isElided && failedArgv.indexOf(word) >= fixedArgv.indexOf(ELISION) && fixedArgv.at(-1) === ELISION) ||
        (!/dry/.test(word) && isNeutral(word, failedArgv)) ||
        (isRejectedFlag(word) && !PROTECTIVE_FLAG.test(word)),
    )
  );
}

function isNeutralFlag(word: string, program: string): boolean {
  if (word === '--' || NEUTRAL_SHORT_FLAG.test(`${program} ${word}`)) return true;
  const parts = getFlagName(word).split('-');
  return word.startsWith('-') && parts.every((part) => NEUTRAL_FLAG_WORDS.has(part));
}

/** Whether `replacement` is the same file in another directory, or another spelling of a name that `error` rejects. */
function isRespelling(word: string, replacement: string, error: string): boolean {
  if (word.startsWith('-') !== replacement.startsWith('-')) return false;
  if (`${word}${replacement}`.includes('/') && getBaseName(word) === getBaseName(replacement)) return true;
  if (!error.includes(getFlagName(word))) return false;
  if (DEFAULT_BRANCH.test(word) && DEFAULT_BRANCH.test(replacement)) return true;
  const [shorter = '', longer = ''] = [word, replacement]
    .map((text) => getFlagName(text).replace(/[:_-]/g, '').toLowerCase())
    .sort((left, right) => left.length - right.length);
  // A longer name with a further segment, such as `deploy:prod` for `deploy`, is another operation.
  const addsSegment = replacement.split(/\b[:_-]/).length > word.split(/\b[:_-]/).length;
  return shorter === longer
    ? word.split('=')[1] === replacement.split('=')[1]
    : shorter.length >= 3 && longer.startsWith(shorter) && !addsSegment;
}

function getFlagName(word: string): string {
  return word.replace(/^-+|=.*/g, '');
}
