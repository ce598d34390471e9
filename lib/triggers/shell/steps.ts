import { type Command, forEachChild, type If, parse, type Statement, type SyntaxNode } from 'unbash';
import { listChangedPaths } from './changed-paths.ts';
import { extractInvocation, type Invocation, MAX_DEPTH, truncateScript } from './commands.ts';
import { findDecisiveCommands } from './exit-status.ts';
import {
  createShellState,
  getCheckedOutBranch,
  getCommandDirectory,
  resolveShellPath,
  setShellOptions,
  type ShellState,
  updateShellState,
} from './shell-state.ts';

/** One simple command of a script, with what the commands before it imply. */
export interface ShellStep extends Pick<Invocation, 'layers'> {
  /** The steps that must have succeeded for this one to run. */
  prerequisites: ReadonlySet<ShellStep>;
  /** Absolute, `~`-prefixed or relative to the call's working directory. Null if it depends on an expansion. */
  directory: string | null;
  /** The branch that an earlier step checked out in `directory`. Null if that step did not name it. */
  checkedOutBranch: string | null | undefined;
  /** The files that it writes, moves or deletes, resolved like `directory`. */
  changedPaths: string[];
}

interface VisitContext {
  shell: ShellState;
  prerequisites: readonly ShellStep[];
  /** The commands whose failure would make the whole call fail. */
  decisiveCommands: readonly Command[];
  /** The script that the positions of nodes refer to. */
  source: string;
  depth: number;
}

const STATUS_TEST = /^(?:if\s+)?(?:\w+=|\[\[?\s|test\s|\(\()\s*"?\$(?:\?|\{PIPESTATUS)/;
const STDIN_SHELL = /^(?:ba|z|da)?sh(?: -\w+| pipefail)*$/;

/** Returns the commands of `input` in the order in which they would run. */
export function parseSteps(input: string): ShellStep[] {
  const steps: ShellStep[] = [];
  const stepsByNode = new Map<Command, ShellStep[]>();
  const checkouts: { directory: string | null; branch: string | null }[] = [];

  const listProvenSteps = (node: SyntaxNode | undefined, { pipefail }: ShellState): ShellStep[] =>
    findDecisiveCommands(node, pipefail).flatMap((command) => stepsByNode.get(command) ?? []);

  const visitScript = (
    text: string,
    context: Omit<VisitContext, 'decisiveCommands' | 'source'>,
    isMasked: boolean,
  ): void => {
    const { source, isTruncated } = truncateScript(text);
    const script = parse(source);
    visitNode(script, {
      ...context,
      source,
      decisiveCommands: isMasked || isTruncated ? [] : findDecisiveCommands(script),
    });
  };

  const visitCommand = (node: Command, context: VisitContext): void => {
    const { shell, prerequisites, depth } = context;
    forEachChild(node, (child) => visitNode(child, { ...context, shell: { ...shell }, depth: depth + 1 }));
    const isMasked = !context.decisiveCommands.includes(node);
    const invocation = extractInvocation(node, isMasked);
    const { layers } = invocation;
    const { argv = [], text = '' } = layers.at(-1) ?? {};
    const directory = getCommandDirectory(shell, layers);
    const firstIndex = steps.length;
    steps.push({
      layers,
      prerequisites: new Set(prerequisites),
      directory,
      checkedOutBranch: checkouts.findLast((checkout) => isWithinDirectory(directory, checkout.directory))?.branch,
      changedPaths: listChangedPaths(argv, node.redirects).flatMap(
        (path) => resolveShellPath({ ...shell, directory: directory ?? '.' }, path) ?? [],
      ),
    });
    const hereDocument = node.redirects.find((redirect) => redirect.type === 'HereDoc');
    const script = invocation.script ?? (STDIN_SHELL.test(text) ? hereDocument?.body.text : undefined);
    if (script !== undefined) {
      const innerShell = { ...shell, directory };
      setShellOptions(innerShell, argv);
      visitScript(script, { shell: innerShell, prerequisites, depth: depth + 10 }, isMasked);
    }
    stepsByNode.set(node, steps.slice(firstIndex));
    const branch = getCheckedOutBranch(text);
    if (branch !== undefined) checkouts.push({ directory, branch });
    // The new worktree does not exist yet, so its branch cannot be read.
    if (text.startsWith('git worktree add ')) {
      const paths = argv.slice(3).flatMap((word) => resolveShellPath({ ...shell, directory }, word) ?? []);
      checkouts.push(...paths.map((path) => ({ directory: path, branch: null })));
    }
    updateShellState(shell, node, argv);
  };

  function visitNode(node: SyntaxNode, outer: VisitContext): void {
    if (outer.depth > MAX_DEPTH) return;
    if (node.type === 'Command') return visitCommand(node, outer);
    const shell = node.type === 'Subshell' ? { ...outer.shell } : outer.shell;
    const proven: ShellStep[] = [];
    let childIndex = 0;
    let previousIndex = steps.length;
    forEachChild(node, (child) => {
      if (node.type === 'AndOr' && node.operators[childIndex - 1] === '||') proven.length = 0;
      // A script that tests `$?` is assumed to act on the result.
      if (child.type === 'Statement' && STATUS_TEST.test(outer.source.slice(child.pos, child.end)))
        proven.push(...steps.slice(previousIndex));
      previousIndex = steps.length;
      const conditions = node.type === 'If' ? listProvenSteps(findBranchCondition(node, child), shell) : [];
      const prerequisites = [...outer.prerequisites, ...proven, ...conditions];
      visitNode(child, { ...outer, shell, prerequisites, depth: outer.depth + 1 });
      if (node.type === 'AndOr' && node.operators[childIndex - 1] !== '||')
        proven.push(...listProvenSteps(child, shell));
      if (child.type === 'Statement') proven.push(...listProvenSteps(findExitCondition(child, shell), shell));
      childIndex++;
    });
  }

  visitScript(input, { shell: createShellState(), prerequisites: [], depth: 0 }, false);
  return steps;
}

/** What has succeeded if `branch` of `node` runs. */
function findBranchCondition(node: If, branch: SyntaxNode): SyntaxNode | undefined {
  if (branch === node.then) return node.clause;
  return branch === node.clause ? undefined : findNegatedCondition(node);
}

/** `x` in `if ! x`. */
function findNegatedCondition({ clause }: If): SyntaxNode | undefined {
  const command = clause.commands.at(-1)?.command;
  if (command?.type !== 'Pipeline' || !command.prefixes.some(({ type }) => type === 'Negation')) return undefined;
  return { ...command, prefixes: [] };
}

/** The part of `statement` whose failure ends the script: `x` in `x || exit` or `if ! x; then exit`, or all of it after `set -e`. */
function findExitCondition(statement: Statement, { errexit }: ShellState): SyntaxNode | undefined {
  const { command } = statement;
  if (command.type === 'If') return endsInExit(command.then) ? findNegatedCondition(command) : undefined;
  if (command.type !== 'AndOr') return errexit ? statement : undefined;
  if (!endsInExit(command.commands.at(-1)) || command.operators.at(-1) !== '||') return undefined;
  return { ...command, commands: command.commands.slice(0, -1), operators: command.operators.slice(0, -1) };
}

function endsInExit(node: SyntaxNode | undefined): boolean {
  return findDecisiveCommands(node).some(({ name }) => name?.value === 'exit');
}

function isWithinDirectory(path: string | null, directory: string | null): boolean {
  if (path === null || directory === null) return path === directory;
  return directory === '.' ? !/^(?:[/~]|\.\.)/.test(path) : `${path}/`.startsWith(`${directory.replace(/\/$/, '')}/`);
}
