/** Programs that run the rest of their line, each with those of its flags that take a value. */
const WRAPPERS = new Map([
  ['sudo', /^-[ugC]$/],
  ['env', /^-[uC]$/],
  ['nice', /^-n$/],
  ['timeout', /^-[sk]$/],
  ['gtimeout', /^-[sk]$/],
  ['xargs', /^-[InPLdJ]$/],
  ['nohup', /^$/],
  ['exec', /^-a$/],
  ['command', /^$/],
  // fish chains commands with these.
  ['and', /^$/],
  ['or', /^$/],
]);

/** Flags that select a directory, host or context, and may precede the subcommand. */
const LOCATION_FLAGS = new Map([
  ['git', /^(?:(-[Cc])|--no-pager|--(?:git-dir|work-tree)=.*)$/],
  ['kubectl', /^(?:(-n|--namespace|--context|--kubeconfig)|--(?:namespace|context|kubeconfig)=.*)$/],
  ['docker', /^(?:(-H|--context)|--context=.*)$/],
]);

const SHELL = /^(?:.*\/)?(?:ba|z|da|fi)?sh$/;

/** Removes one wrapper program or location flag from `argv`. Returns null if it has neither. */
export function unwrapCommand(argv: readonly string[]): string[] | null {
  const [program = '', firstArgument = ''] = argv;
  const locationFlag = LOCATION_FLAGS.get(program)?.exec(firstArgument);
  if (locationFlag) return [program, ...argv.slice(locationFlag[1] ? 3 : 2)];
  const valueFlag = WRAPPERS.get(program);
  if (!valueFlag || (program === 'command' && /^-[vV]$/.test(firstArgument))) return null;
  let index = 1;
  while (/^(?:-|\w+=|[\d.]+[smhd]?$)/.test(argv[index] ?? '')) index += valueFlag.test(argv[index] ?? '') ? 2 : 1;
  return index < argv.length ? argv.slice(index) : null;
}

/** The index of the script in `bash -c <script>`, or -1. */
export function findScriptIndex(argv: readonly string[]): number {
  const flagIndex = SHELL.test(argv[0] ?? '') ? argv.findIndex((argument) => /^-[a-z]*c$/.test(argument)) : -1;
  return flagIndex < 0 ? -1 : flagIndex + 1;
}
