/** The placeholder for an argument that the command treats as data. */
export const MENTION = '"…"';

const MESSAGE_FLAG = /^--(?:message|body|title|notes|comment|description|subject|grep|search)(?==|$)/;
const SHORT_MESSAGE_FLAGS = new Map([
  ['git', /^-(?:[aqsnv]*m|S|G)(?=["']|$)/],
  ['jj', /^-m(?=["']|$)/],
  ['hg', /^-m(?=["']|$)/],
  ['gh', /^-[btc]$/],
  ['glab', /^-[mtd]$/],
]);
const SEARCH_PROGRAM = /^(?:[efz]?grep|rg|ag|ack|pgrep)$/;
const SEARCH_VALUE_FLAG = /^(?:-[ABCmgtTf]|--(?:include|exclude|exclude-dir|glob|type|max-count))$/;
const QUOTED = /["']/;

/** Returns `argv` with messages, printed text and search patterns replaced by `MENTION`. */
export function maskMentions(argv: readonly string[]): string[] {
  const [program = ''] = argv;
  const patternIndex = findPatternIndex(argv);
  const matchMessageFlag = (argument = ''): string | undefined =>
    (MESSAGE_FLAG.exec(argument) ?? SHORT_MESSAGE_FLAGS.get(program)?.exec(argument))?.[0];
  return argv.map((argument, index) => {
    if (index === 0) return argument;
    const flag = matchMessageFlag(argument);
    if (flag) return flag === argument ? argument : `${flag}${argument[flag.length] === '=' ? '=' : ''}${MENTION}`;
    const isMessage = matchMessageFlag(argv[index - 1]) === argv[index - 1] && !argument.startsWith('-');
    const isPrinted = /^(?:echo|printf)$/.test(program) && QUOTED.test(argument);
    const isPattern = index === patternIndex || (patternIndex > 0 && argv[index - 1] === '-e');
    const isEdit = program === 'sed' && /^["']?s[/|#,@]/.test(argument);
    return isMessage || isPrinted || isPattern || isEdit ? MENTION : argument;
  });
}

function findPatternIndex(argv: readonly string[]): number {
  const programIndex = argv[0] === 'git' && argv[1] === 'grep' ? 1 : 0;
  if (!SEARCH_PROGRAM.test(argv[programIndex] ?? '') || argv.includes('--files')) return -1;
  return argv.findIndex(
    (argument, index) =>
      index > programIndex &&
      (argv[index - 1] === '--' || !(argument.startsWith('-') || SEARCH_VALUE_FLAG.test(argv[index - 1] ?? ''))),
  );
}
