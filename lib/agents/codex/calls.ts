import { parsePatch } from '../patch.ts';
import { type NormalizedCall, normalizeCall } from '../tool-call.ts';
import { asList, asText, type JsonFields, parseFields } from '../transcripts/fields.ts';

// Hook payloads name every shell tool `Bash`.
const SHELL_TOOLS = new Set(['Bash', 'exec_command', 'shell', 'shell_command', 'container.exec']);
const SCRIPT_COMMAND = /\bcmd"?: ?(?:"((?:[^"\\\n]|\\.){0,20000})"|'((?:[^'\\\n]|\\.){0,20000})'|`([^`]{0,20000})`)/g;
const ESCAPES: Record<string, string> = { n: '\n', t: '\t' };

/** Returns the arguments of a call in a rollout. Free-form text is returned as `input`. */
export function parseArguments(item: JsonFields): JsonFields {
  return typeof item.input === 'string' ? { input: item.input } : (parseFields(asText(item.arguments)) ?? {});
}

/** Normalizes a call from a rollout or a hook payload. A patch becomes one call per file. */
export function normalizeCalls(tool: string, args: JsonFields): NormalizedCall[] {
  if (SHELL_TOOLS.has(tool)) return [{ tool: 'Bash', input: unwrapShellCommand(args.cmd ?? args.command) }];
  if (tool === 'apply_patch') return parsePatch(asText(args.input ?? args.command));
  return tool === 'exec' ? parseScriptCalls(asText(args.input)) : [normalizeCall(tool, args)];
}

/** Returns `command` without the shell invocation that Codex wraps it in. */
export function unwrapShellCommand(command: unknown): string {
  if (typeof command === 'string') return command;
  const args = asList(command).map(asText);
  if (args.length === 3 && /^-l?c$/.test(args[1] ?? '')) return args[2] ?? '';
  return args.map((arg) => (/^[\w./:=@-]+$/.test(arg) ? arg : `'${arg.replaceAll("'", "'\\''")}'`)).join(' ');
}

// Newer models call their tools from JavaScript. The commands of a `script` share one output, so they are one call.
function parseScriptCalls(script: string): NormalizedCall[] {
  const commands = [...script.matchAll(SCRIPT_COMMAND)].map(([, doubleQuoted, singleQuoted, template]) =>
    (doubleQuoted ?? singleQuoted ?? template ?? '').replace(
      /\\(.)/g,
      (_, escaped: string) => ESCAPES[escaped] ?? escaped,
    ),
  );
  return commands.length > 0 ? [{ tool: 'Bash', input: commands.join('\n') }] : parsePatch(script);
}
