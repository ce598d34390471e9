import type { Activity } from '../domain/activity.ts';
import type { Matcher } from '../domain/matcher.ts';
import { truncateMiddle, collapseWhitespace } from '../text/truncate.ts';
import { extractRequiredLiterals } from './literals.ts';
import { hasCommandPrefix, compileMatcher, MAX_TEXT_CHARS, type TextPredicate } from './matcher.ts';
import { COLOR_CODE, normalizeForPrefilter, mayMatch, type RequiredLiterals } from './prefilter.ts';
import { parseScript, type ShellScript } from './shell/commands.ts';

export interface MatchedCall {
  tool: string;
  /** The command, path, pattern or URL. */
  input: string;
  error?: string | null;
}

/** A call, a prompt, or an Activity row of either kind. */
export type MatchInput = MatchedCall | { text: string } | Activity;

// The input of these tools is a query, not an action.
const SEARCH_TOOLS = new Set(['Grep', 'WebSearch', 'ToolSearch']);

/** Returns a predicate that tests `trigger` against a prompt, or a call that is about to run. */
export function compileTrigger(
  trigger: Matcher,
  literals: RequiredLiterals = extractRequiredLiterals(trigger),
): (input: MatchInput) => boolean {
  const predicate = compileLazily(trigger);
  return (input) => {
    if (!mayMatch(literals, getNormalizedInput(input))) return false;
    return 'text' in input ? predicate(input.text) : matchesCallInput(trigger, predicate, input);
  };
}

/**
 * Returns a predicate that matches wherever `mistake` would as a trigger and, for a regex or phrases, in a call's
 * error. A regex is also tested against `formatFailureText` of each command, so it can match a command and its error
 * together.
 */
export function compileMistake(
  mistake: Matcher,
  literals: RequiredLiterals = extractRequiredLiterals(mistake),
): (input: MatchInput) => boolean {
  const matchesTrigger = compileTrigger(mistake, literals);
  if (mistake.kind === 'command_prefix' || mistake.kind === 'path_glob') return matchesTrigger;
  const predicate = compileLazily(mistake);
  return (input) => {
    if ('text' in input || !input.error) return matchesTrigger(input);
    if (!mayMatch(literals, `${getNormalizedInput(input)}\n${getNormalizedError(input)}`)) return false;
    const error = truncateMiddle(input.error, MAX_TEXT_CHARS / 2).replace(COLOR_CODE, '');
    if (matchesTrigger(input) || predicate(error)) return true;
    return mistake.kind === 'regex' && listActions(input).some((action) => predicate(formatFailureText(action, error)));
  };
}

export function formatFailureText(action: string, error: string): string {
  return `${action}\n=> ${collapseWhitespace(error)}`;
}

/** Parses the `input` of a shell call once for all matchers. */
export const parseScriptCached: (call: MatchedCall) => ShellScript = memoizeByIdentity((call) =>
  parseScript(call.input),
);

export const getNormalizedInput: (input: MatchInput) => string = memoizeByIdentity((input) =>
  normalizeForPrefilter('text' in input ? input.text : input.input),
);
const getNormalizedError = memoizeByIdentity((call: MatchedCall) => normalizeForPrefilter(call.error ?? ''));

function matchesCallInput(matcher: Matcher, predicate: TextPredicate, call: MatchedCall): boolean {
  if (call.tool !== 'Bash') return matcher.kind !== 'command_prefix' && listActions(call).some(predicate);
  const { commands, outline } = parseScriptCached(call);
  if (matcher.kind !== 'command_prefix') {
    // The `$` keeps a regex that starts with `^` within one command.
    return commands.some(({ text }) => predicate(text)) || predicate(`$ ${outline}`);
  }
  const prefix = collapseWhitespace(matcher.value.normalize());
  if (/[|&;>]/.test(prefix) && predicate(outline)) return true;
  return commands.some(({ text, typed }) => [text, typed].some((line) => hasCommandPrefix(line.normalize(), prefix)));
}

function listActions(call: MatchedCall): string[] {
  if (call.tool === 'Bash') return [...new Set(parseScriptCached(call).commands.map(({ text }) => text))];
  return SEARCH_TOOLS.has(call.tool) ? [] : [call.input];
}

// Most matchers never get past the prefilter, and so are never compiled.
export function compileLazily(matcher: Matcher): TextPredicate {
  let predicate: TextPredicate | undefined;
  return (text) => {
    predicate ??= compileMatcher(matcher);
    return predicate(text);
  };
}

export function memoizeByIdentity<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  const cache = new WeakMap<K, V>();
  return (key) => cache.getOrInsertComputed(key, compute);
}
