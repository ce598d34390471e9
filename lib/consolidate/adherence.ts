import type { Activity } from '../domain/activity.ts';
import type { Learning } from '../domain/learning.ts';
import { getCommands } from '../evidence/fixes.ts';
import { getCommandHead, isIncidental } from '../evidence/programs.ts';
import { compileMistake } from '../triggers/compile.ts';
import { validateMatcher } from '../triggers/matcher.ts';
import { parseScript } from '../triggers/shell/commands.ts';
import { splitByNegation } from './corrections.ts';

/** What one row of activity shows about a learning. Most rows show neither. */
export interface AdherencePredicates {
  isFollowedBy: (row: Activity) => boolean;
  isViolatedBy: (row: Activity) => boolean;
}

const FAILURE_SENTENCE = /^`[^`]*` (?:has failed with "[^"]*"|often fails at first)\./;
const CODE_SPAN = /`([^`\n]+)`/g;
// Outside a code span, a word such as `make` or `sort` names a program only in these positions.
const RECOMMENDED_PROGRAM = /\b(?:use|run|prefer|with|via) ([a-z][\w.-]*\w)/gi;
const REJECTED_PROGRAM = /^\s*(?:(?:use|run) )?([a-z][\w.-]*\w)/gim;

/** Derives the predicates from `mistake`, and from the commands that `content` recommends or rejects. */
export function compileAdherence({ content, mistake }: Pick<Learning, 'content' | 'mistake'>): AdherencePredicates {
  // Each code span is replaced with its index, so that punctuation and negations in a command do not split its clause.
  const codeSpans: string[] = [];
  const prose = content
    .replace(FAILURE_SENTENCE, '')
    .replace(CODE_SPAN, (_span, code: string) => `\`${codeSpans.push(code) - 1}\``);
  const { affirmed, denied } = splitByNegation(prose);
  const recommended = extractCommands(affirmed, codeSpans, RECOMMENDED_PROGRAM).map(getCommandHead);
  const rejected = extractCommands(denied, codeSpans, REJECTED_PROGRAM);
  const matchesMistake = mistake && !validateMatcher(mistake) ? compileMistake(mistake) : () => false;
  return {
    isFollowedBy: (row) => row.kind === 'call' && row.outcome === 'ok' && !row.error && runsAny(row, recommended),
    isViolatedBy: (row) => matchesMistake(row) || runsAny(row, rejected),
  };
}

function extractCommands(prose: string, codeSpans: readonly string[], programPattern: RegExp): string[][] {
  const sources = [
    ...prose.matchAll(CODE_SPAN).map(([, index]) => codeSpans[Number(index)] ?? ''),
    ...prose.matchAll(programPattern).map(([, program = '']) => program),
  ];
  return sources
    .flatMap((source) => parseScript(source).commands.map(({ argv }) => argv))
    .filter((argv) => !isIncidental(argv));
}

/** Whether `row` runs the program of one of `commands` with all of that command's arguments. */
function runsAny(row: Activity, commands: readonly string[][]): boolean {
  if (row.kind !== 'call') return false;
  return commands.some(
    ([program = '', ...args]) =>
      // Parsing the line is the costly part.
      row.input.includes(program) &&
      getCommands(row).some(({ argv }) => argv[0] === program && args.every((word) => argv.includes(word))),
  );
}
