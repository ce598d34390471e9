import { getBaseName, getProgramName, getCommandHead, isIncidental } from './programs.ts';

const PROBE = /^(?:which|whereis|type|command|man|echo|brew|apt|apt-get) |(?:^| )(?:--help|--version|help)(?: |$)/;

/** From 0 to 1: the confidence that `argv` has the same purpose as `failedArgv`, regardless of the error. */
export function measureSimilarity(failedArgv: readonly string[], argv: readonly string[]): number {
  if (isProbe(argv) || (isIncidental(argv) && !isSameProgram(failedArgv, argv))) return 0;
  const overlap = measureOverlap(failedArgv, argv);
  if (hasSameHead(failedArgv, argv) || wrapsProgram(failedArgv, argv)) return 0.4 + overlap * 0.6;
  return sharesOperand(failedArgv, argv) ? overlap + 0.15 : overlap - 0.1;
}

/** The Dice coefficient of two commands' words, ignoring quotes, directories and program versions. */
export function measureOverlap(failedArgv: readonly string[], argv: readonly string[]): number {
  const [failedWords, candidateWords] = [normalizeWords(failedArgv), normalizeWords(argv)];
  return (2 * failedWords.intersection(candidateWords).size) / (failedWords.size + candidateWords.size);
}

export function hasSameHead(failedArgv: readonly string[], argv: readonly string[]): boolean {
  return getCommandHead(argv).join(' ') === getCommandHead(failedArgv).join(' ');
}

/** Two commands of one word each, such as the paths of file tools, count as the same program. */
export function isSameProgram(failedArgv: readonly string[], argv: readonly string[]): boolean {
  return getProgramName(argv[0]) === getProgramName(failedArgv[0]) || failedArgv.length + argv.length === 2;
}

/** Whether `argv` passes the program of `failedArgv` to another program, as in `uv run pytest`. */
export function wrapsProgram(failedArgv: readonly string[], argv: readonly string[]): boolean {
  return !isProbe(argv) && argv.slice(1).some((word) => getProgramName(word) === getProgramName(failedArgv[0]));
}

export function sharesOperand(failedArgv: readonly string[], argv: readonly string[]): boolean {
  return argv.length > 1 && failedArgv.at(-1) === argv.at(-1) && /^[\w/~]/.test(argv.at(-1) ?? '');
}

/** Whether the command only queries or installs a program, and does not run it. */
export function isProbe(argv: readonly string[]): boolean {
  return PROBE.test(argv.join(' '));
}

function normalizeWords(argv: readonly string[]): Set<string> {
  return new Set(
    argv.map((word, index) => (index === 0 && argv.length > 1 ? getProgramName(word) : getBaseName(word))),
  );
}
