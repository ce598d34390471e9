/** Programs whose first argument is never a subcommand. */
const PROGRAM_WITHOUT_SUBCOMMANDS =
  /^(?:[efz]?grep|rg|ag|fd|find|ls|tree|cat|head|tail|sed|awk|cut|sort|uniq|wc|tr|cp|mv|rm|ln|mkdir|touch|chmod|stat|du|df|date|ps|kill|diff|tar|cd|echo|printf|sleep|curl|wget|jq|yq|xargs|timeout|readlink|base64|sqlite3|psql|mysql|node|ruby|pytest|python[\d.]*|(?:ba|z)?sh)$/;
/** Command prefixes that take a second subcommand. */
const NESTED_SUBCOMMAND_PREFIX =
  /^(?:(?:gh|glab|aws|az|gcloud) (?!api$)\S+|(?:docker|podman) (?:compose|buildx|image|container|volume|network)|git (?:worktree|stash|remote|submodule)|go (?:mod|tool)|uv (?:pip|tool)|\S+ -m|(?:npm|pnpm|yarn|bun|uv|poetry|pipenv|pdm|hatch|mise|bundle) (?:run|exec|dlx))$/;
const SUBCOMMAND = /^[a-z:][a-z\d:_-]*$/i;
const INCIDENTAL_PROGRAM =
  /^(?:cd|pwd|echo|printf|true|false|test|\[|head|tail|cat|ls|wc|sort|uniq|tee|sleep|export|set)$/;

/** The program with its subcommands, such as `gh pr diff`. */
export function getCommandHead(argv: readonly string[]): string[] {
  const [program = '', firstArgument = '', secondArgument = ''] = argv;
  if (NESTED_SUBCOMMAND_PREFIX.test(`${program} ${firstArgument}`) && SUBCOMMAND.test(secondArgument))
    return [program, firstArgument, secondArgument];
  return !PROGRAM_WITHOUT_SUBCOMMANDS.test(program) && SUBCOMMAND.test(firstArgument)
    ? [program, firstArgument]
    : [program];
}

/** Whether the command runs the code under development, whose flags and errors change frequently. */
export function isUnderDevelopment(argv: readonly string[]): boolean {
  return /^(?:(?:go|cargo|dotnet|swift) run|(?:node |\.\/)?(?:dist|build|target)\/)/.test(argv.join(' '));
}

/** Whether the command is auxiliary, such as `cd` or `echo`, and rarely the purpose of its line. */
export function isIncidental(argv: readonly string[]): boolean {
  return INCIDENTAL_PROGRAM.test(argv[0] ?? '');
}

export function removeQuotes(word: string): string {
  return word.replace(/["'\\]/g, '');
}

export function getBaseName(word: string): string {
  return removeQuotes(word).replace(/\/+$/, '').split('/').at(-1) ?? '';
}

/** `python`, `python3` and `.venv/bin/python` are one program, and so are `gradle` and `./gradlew`. */
export function getProgramName(word = ''): string {
  return getBaseName(word).replace(/(?<=\w)[\d.]+$|(?<=gradle|mvn)w$|^g(?=sed|grep|awk|date|timeout)/, '');
}
