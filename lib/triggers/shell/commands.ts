import { type Command, type CommandArgument, forEachChild, parse, type SyntaxNode, type Word } from 'unbash';
import { collapseWhitespace } from '../../text/truncate.ts';
import { isAscii } from '../../text/words.ts';
import { findDecisiveCommands } from './exit-status.ts';
import { maskMentions } from './mentions.ts';
import { unwrapCommand, findScriptIndex } from './wrappers.ts';

export interface SimpleCommand {
  /** The program and its arguments, without redundant quotes, redirections and mentions. */
  argv: string[];
  /** `argv`, joined by spaces. */
  text: string;
  /** As it was typed, with its variables and wrappers but no redirections or mentions. */
  typed: string;
  /** Whether its error output is discarded, so that a failure may leave no trace. */
  silenced: boolean;
  /** Whether the line can exit with status 0 although this command failed or never ran. */
  isStatusMasked: boolean;
}

export interface ShellScript {
  /** Every command that would run, in order. `sudo make` gives both `sudo make` and `make`. */
  commands: SimpleCommand[];
  /** The script on one line, with operators but without mentions, heredoc bodies and comments. */
  outline: string;
}

export interface Invocation {
  /** The command with all of its wrappers, and then with one fewer each time. */
  layers: SimpleCommand[];
  /** The argument of `bash -c`. */
  script: string | null;
}

const MAX_SCRIPT_CHARS = 20_000;
export const MAX_DEPTH = 40;
const MAX_WRAPPERS = 6;
const NEEDS_NO_QUOTES = /^[\w@%+:,./-][\w@%+=:,./-]*$/;

/** Parses `input` with Bash's grammar. Invalid syntax, zsh and fish give a best-effort result. */
export function parseScript(input: string, depth = 0): ShellScript {
  const { source, isTruncated } = truncateScript(input);
  const commands: SimpleCommand[] = [];
  const outline: string[] = [];
  const script = parse(source);
  // The part of a truncated line that is missing may mask any status.
  const decisiveCommands = isTruncated ? [] : findDecisiveCommands(script);
  const visitNode = (node: SyntaxNode, level: number, isNested: boolean): void => {
    if (level > MAX_DEPTH) return;
    if (node.type === 'Command') {
      const nodeCommands = extractCommands(node, level, !decisiveCommands.includes(node));
      commands.push(...nodeCommands);
      if (!isNested) outline.push(nodeCommands[0]?.typed ?? '', ...formatRedirections(node));
    }
    const operators = node.type === 'AndOr' || node.type === 'Pipeline' ? [...node.operators] : [];
    forEachChild(node, (child) => {
      visitNode(child, level + 1, isNested || node.type === 'Command');
      if (isNested || child.type === 'Time' || child.type === 'Negation') return;
      outline.push(operators.shift() ?? (child.type === 'Statement' ? ';' : ''));
    });
  };
  visitNode(script, depth, false);
  return { commands, outline: collapseWhitespace(outline.join(' ')).replace(/(?: ;)+$/, '') };
}

export function truncateScript(input: string): { source: string; isTruncated: boolean } {
  const source = input.slice(0, MAX_SCRIPT_CHARS).replaceAll('\r\n', '\n');
  return { source, isTruncated: input.length > MAX_SCRIPT_CHARS || input.endsWith('…') };
}

function extractCommands(node: Command, level: number, isStatusMasked: boolean): SimpleCommand[] {
  const { layers, script } = extractInvocation(node, isStatusMasked);
  const scriptCommands = script === null ? [] : parseScript(script, level + 10).commands;
  return [...layers, ...scriptCommands.map((command) => (isStatusMasked ? { ...command, isStatusMasked } : command))];
}

export function extractInvocation(node: Command, isStatusMasked: boolean): Invocation {
  if (!node.name) return { layers: [], script: null };
  const parts = [node.name, ...node.args];
  const layers = [parts.map(formatArgument)];
  for (
    let inner = unwrapCommand(layers[0] ?? []);
    inner && layers.length <= MAX_WRAPPERS;
    inner = unwrapCommand(inner)
  ) {
    layers.push(inner);
  }
  // The innermost program knows which arguments are mere text, and every layer ends in those arguments.
  const innermost = layers.at(-1) ?? [];
  const args = maskMentions(innermost).slice(1);
  const maskedLayers = layers.map((argv) => [...argv.slice(0, argv.length - args.length), ...args]);
  const assignments = node.prefix.flatMap((item) =>
    item.type === 'Assignment' ? [collapseWhitespace(item.text)] : [],
  );
  const typed = [...assignments, ...(maskedLayers[0] ?? [])].join(' ');
  const scriptIndex = findScriptIndex(innermost);
  const script = scriptIndex < 0 ? undefined : parts[parts.length - innermost.length + scriptIndex];
  const silenced = /(?:2|&)> ?\/dev\/null|> ?\/dev\/null 2>&1/.test(formatRedirections(node).join(' '));
  return {
    layers: maskedLayers.map((argv) => ({ argv, text: argv.join(' '), typed, silenced, isStatusMasked })),
    script: script?.type === 'Word' && hasLiteralValue(script) ? script.value : null,
  };
}

function formatArgument(word: CommandArgument): string {
  return word.type === 'Word' && hasLiteralValue(word) && needsNoQuotes(word.value)
    ? word.value
    : collapseWhitespace(word.text);
}

function needsNoQuotes(value: string): boolean {
  return NEEDS_NO_QUOTES.test(isAscii(value) ? value : value.replace(/[\p{L}\p{N}]/gu, '_'));
}

// `$'\x41'` and `$"a"` have a value that is not in the text, which the prefilter could not find.
function hasLiteralValue({ parts = [] }: Word): boolean {
  return !parts.some(({ type }) => type === 'AnsiCQuoted' || type === 'LocaleString');
}

function formatRedirections(node: Command): string[] {
  return node.redirects.map((redirect) => {
    if (redirect.type !== 'Redirect') return redirect.operator;
    const descriptor = redirect.descriptor?.type === 'FileDescriptor' ? redirect.descriptor.value : '';
    const separator = descriptor === '' && !redirect.operator.endsWith('&') ? ' ' : '';
    return `${descriptor}${redirect.operator}${separator}${redirect.target ? formatArgument(redirect.target) : ''}`;
  });
}
