import { countBy } from '../../base/collections.ts';
import { MAX_QUOTE_CHARS } from '../../domain/limits.ts';
import type { Matcher } from '../../domain/matcher.ts';
import type { LearningContent } from '../../domain/proposal.ts';
import { mergeQuotes, type Quote } from '../../domain/quote.ts';
import { GLOBAL_PROJECT } from '../../domain/scope.ts';
import { truncateEnd, truncateMiddle, collapseWhitespace } from '../../text/truncate.ts';
import { formatFailureText, parseScriptCached } from '../../triggers/compile.ts';
import { buildMistakeMatcher } from './cause.ts';
import type { CommandFailure } from './diagnose.ts';
import type { Mistake } from './find-mistakes.ts';
import { LINE_START, getPatternSubject } from './command-pattern.ts';
import { generalizeDescription } from './global-scope.ts';
import { getCommandHead } from '../../evidence/programs.ts';
import type { FailureFix } from './fix.ts';
import { findCommonArguments } from './trigger.ts';
import { toOccurrence } from '../../domain/evidence.ts';

export interface MistakeDescription {
  /** The failing command, such as `gh pr diff --stat`. */
  form: string;
  error: string;
  advice: string | null;
  worked: string | null;
}

const MAX_COMMAND_CHARS = 160;
const SHORT_COMMAND_CHARS = 48;
const MAX_SIGNATURE_CHARS = 120;
const WRONG_DIRECTORY_ADVICE = 'The shell was in another folder, as after an earlier `cd`: use an absolute path.';
const LEARNING_CONTENT =
  /^`([^`]*)` has failed with "([^"]*)"\.(?: (?!What worked: )(.*?))??(?: What worked: `([^`]*)`)?$/;
// A learning must not contain a URL that no user supplied.
const URL_PATTERN = /(?:\b[a-z]{2,6}:\/\/|\bwww\.)[^\s"'`]+/gi;

export function describeMistake(mistake: Mistake): MistakeDescription {
  const { failures, fix } = mistake;
  const { signature, advice } = failures.reduce((shortest, failure) =>
    failure.signature.length < shortest.signature.length ? failure : shortest,
  );
  const description = {
    form: sanitizeFragment(formatFailingCommand(failures), MAX_COMMAND_CHARS),
    error: sanitizeFragment(signature, MAX_SIGNATURE_CHARS),
    advice: advice ?? inferAdvice(mistake),
    worked: fix && sanitizeFragment(formatFix(fix, failures[0]), MAX_COMMAND_CHARS),
  };
  if (mistake.project !== GLOBAL_PROJECT) return description;
  // Uses the quotes that are stored, so that a later review of the learning reaches the same result.
  return generalizeDescription(description, createFailureQuotes(failures, mistake.trigger));
}

export function createLearningContent(mistake: Mistake): LearningContent {
  const { form, error, advice, worked } = describeMistake(mistake);
  const sentences = [
    `\`${form}\` has failed with "${error.replaceAll('"', "'")}".`,
    advice,
    worked && `What worked: \`${worked}\``,
  ];
  const content = sentences.filter(Boolean).join(' ');
  return {
    type: 'pitfall',
    content,
    category: null,
    trigger: mistake.trigger,
    mistake: buildMistakeMatcher(mistake.failures),
  };
}

/** The inverse of `createLearningContent`. Null for text that it did not write. */
export function parseDescription(content: string): MistakeDescription | null {
  const [, form, error = '', advice = null, worked = null] = LEARNING_CONTENT.exec(content) ?? [];
  return form === undefined ? null : { form, error, advice, worked };
}

/** Quotes contain the text that the matchers test, since `finalizeDrafts` drops matchers that match no evidence. */
export function createFailureQuotes(failures: readonly CommandFailure[], trigger: Matcher | null = null): Quote[] {
  const needsLine = String(trigger?.value).includes(LINE_START);
  const quotes = failures.map(({ call, command, signature }): Quote => {
    const line = needsLine ? `$ ${truncateEnd(parseScriptCached(call).outline, MAX_COMMAND_CHARS)}\n` : '';
    const failure = formatFailureText(
      truncateMiddle(command.text, MAX_QUOTE_CHARS),
      truncateEnd(signature, MAX_QUOTE_CHARS / 2),
    );
    return { ...toOccurrence(call), project: call.project, kind: 'episode', own_words: false, text: line + failure };
  });
  return mergeQuotes(quotes);
}

function formatFailingCommand(failures: Mistake['failures']): string {
  const { commandPattern, command, call } = failures[0];
  if (commandPattern.label === '') return call.input.split('\n', 1).join('');
  const label = failures[0].kind === 'parent' ? `${commandPattern.label}…` : commandPattern.label;
  if (commandPattern.head === null) return command.argv.length > 1 ? `${findMostCommonHead(failures)} ${label}` : label;
  if (failures[0].kind === 'flag') return formatFlagUsage(failures);
  const isLabelComplete = commandPattern.argument !== null || ['program', 'name'].includes(failures[0].kind);
  return isLabelComplete
    ? commandPattern.label
    : [commandPattern.label, ...findCommonArguments(failures, commandPattern.head)].join(' ');
}

/** Includes a further subcommand that every failure has, since its sibling subcommands may accept the flag. */
function formatFlagUsage(failures: Mistake['failures']): string {
  const { commandPattern, command } = failures[0];
  const head = commandPattern.head ?? [];
  const nextArgument = command.argv[head.length] ?? '';
  const isSubcommand =
    head.length > 1 &&
    commandPattern.label.startsWith(`${head.join(' ')} `) &&
    /^[a-z][a-z-]*$/.test(nextArgument) &&
    failures.every((failure) => failure.command.argv[head.length] === nextArgument);
  return isSubcommand ? [...head, nextArgument, getPatternSubject(commandPattern)].join(' ') : commandPattern.label;
}

function inferAdvice({ failures: [{ kind, commandPattern }], fix }: Mistake): string | null {
  if (!fix) return null;
  if (kind === 'program' && fix.failedText.endsWith(` ${fix.text}`)) return 'Leave it out.';
  const isSameFile = (word: string): boolean =>
    `/${commandPattern.label}`.endsWith(`/${word}`) ||
    (word.startsWith('/') && word.endsWith(`/${commandPattern.label}`));
  return kind === 'path' && !/^[/~]/.test(commandPattern.label) && fix.text.split(' ').some(isSameFile)
    ? WRONG_DIRECTORY_ADVICE
    : null;
}

function formatFix(fix: FailureFix, { kind, call, commandPattern }: CommandFailure): string {
  if (kind !== 'parent' || call.tool === 'Bash') return shortenFix(fix, getPatternSubject(commandPattern));
  // The mistake is the directory, so the file that one session needed is no part of the fix.
  const [segments, failedSegments] = [fix.text.split('/'), fix.failedText.split('/')];
  const minSegmentCount = Math.min(commandPattern.label.split('/').length, segments.length) - 1;
  while (segments.length > minSegmentCount && segments.at(-1) === failedSegments.pop()) segments.pop();
  return `${segments.join('/')}/…`;
}

/** Elides the trailing arguments that a long fix shares with the failed command. */
function shortenFix({ text, failedText }: FailureFix, subject: string): string {
  if (text.length <= SHORT_COMMAND_CHARS) return text;
  const [argv, failedArgv] = [text.split(' '), failedText.split(' ')];
  const commandIndex = argv.lastIndexOf('&&') + 1;
  const minWordCount = commandIndex + getCommandHead(argv.slice(commandIndex)).length;
  const wordCount = argv.length;
  const isSignificant = (word = ''): boolean =>
    word.includes(subject) || (word.startsWith('-') && argv.length === minWordCount + 1);
  while (argv.length > minWordCount && argv.at(-1) === failedArgv.pop() && !isSignificant(argv.at(-1))) argv.pop();
  return argv.length < wordCount ? `${argv.join(' ')} …` : text;
}

function findMostCommonHead(failures: readonly CommandFailure[]): string {
  const headCounts = countBy(failures, ({ command }) => getCommandHead(command.argv).join(' '));
  return Object.entries(headCounts).sort(([, left], [, right]) => right - left)[0]?.[0] ?? '';
}

function sanitizeFragment(text: string, maxChars: number): string {
  return truncateEnd(collapseWhitespace(text).replace(URL_PATTERN, '<url>').replaceAll('`', "'"), maxChars);
}
