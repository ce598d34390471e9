// An agent's settings file, which the user owns: only Dreaming's entries in it are changed.
import { isDeepStrictEqual } from 'node:util';
import { DreamError, toErrorDetails } from '../../base/errors.ts';
import { readStrictText } from '../../base/read.ts';
import { writeFileAtomic } from '../../base/write.ts';
import { asFields } from '../transcripts/fields.ts';

export interface HookGroup {
  matcher?: string;
  hooks: { type: 'command'; command: string; timeout: number }[];
}

interface StoredHookGroup {
  matcher?: unknown;
  hooks?: Record<string, unknown>[];
}

interface AgentSettings {
  [key: string]: unknown;
  hooks?: Record<string, StoredHookGroup[]>;
}

/** Returns an empty object if `path` is missing or blank. */
export function readSettings(path: string): AgentSettings {
  const text = readStrictText(path)?.trim() || '{}';
  try {
    const settings: unknown = JSON.parse(text);
    assertSettings(settings);
    return settings;
  } catch (error) {
    throw new DreamError(
      'bad_settings',
      `${path} is not a valid settings file, and was not modified: ${toErrorDetails(error).message}`,
      'Correct the file, then run the command again.',
    );
  }
}

// Mining workers import this file through the registry, and zod would slow the start of each.
function assertSettings(settings: unknown): asserts settings is AgentSettings {
  const { hooks = {} } = requireObject(settings, 'the top level');
  for (const [event, groups] of Object.entries(requireObject(hooks, 'hooks'))) {
    for (const group of requireObjects(groups, `hooks.${event}`)) {
      if (group.hooks !== undefined) requireObjects(group.hooks, `hooks.${event}[].hooks`);
    }
  }
}

function requireObject(value: unknown, name: string): Readonly<Record<string, unknown>> {
  if (asFields(value) !== value) throw new TypeError(`expected ${name} to be an object, got ${getJsonType(value)}`);
  return asFields(value);
}

function requireObjects(value: unknown, name: string): Readonly<Record<string, unknown>>[] {
  if (!Array.isArray(value)) throw new TypeError(`expected ${name} to be an array, got ${getJsonType(value)}`);
  return value.map((element, index) => requireObject(element, `${name}[${index}]`));
}

function getJsonType(value: unknown): string {
  if (value === null) return 'null';
  return Array.isArray(value) ? 'array' : typeof value;
}

/** Lists the events on which `settings` runs `command`. */
export function listHookEvents(settings: AgentSettings, command: string): string[] {
  const events = Object.entries(settings.hooks ?? {});
  return events.filter(([, groups]) => groups.some((group) => hasCommand(group, command))).map(([event]) => event);
}

/**
 * Returns `settings` with `command` on exactly the events of `expectedHooks`. An existing entry retains its index.
 * If `preservesIndexes`, so do the user's entries: a removed entry leaves a placeholder, which an added one reuses.
 */
export function applyHooks(
  settings: AgentSettings,
  command: string,
  expectedHooks: Record<string, HookGroup[]>,
  preservesIndexes = false,
): AgentSettings {
  const currentEvents = listHookEvents(settings, command);
  const hooks = { ...settings.hooks };
  for (const [event, groups] of Object.entries(expectedHooks)) {
    if (currentEvents.includes(event)) continue;
    const existing = hooks[event] ?? [];
    const placeholderIndex = preservesIndexes ? existing.findIndex(isPlaceholder) : -1;
    hooks[event] = existing.toSpliced(placeholderIndex < 0 ? existing.length : placeholderIndex, 1, ...groups);
  }
  for (const event of currentEvents.filter((name) => !expectedHooks[name])) {
    const groups = hooks[event] ?? [];
    hooks[event] = preservesIndexes
      ? replaceWithPlaceholders(groups, command)
      : groups.flatMap((group) => removeCommand(group, command));
    if (hooks[event].length === 0) delete hooks[event];
  }
  if (Object.keys(hooks).length > 0) return { ...settings, hooks };
  return currentEvents.length > 0
    ? Object.fromEntries(Object.entries(settings).filter(([key]) => key !== 'hooks'))
    : settings;
}

/** Preserves the indentation and line endings of `path`. Writes nothing if it already contains `settings`. */
export function writeSettings(path: string, settings: AgentSettings): void {
  if (isDeepStrictEqual(readSettings(path), settings)) return;
  const originalText = readStrictText(path) || '\n';
  const text =
    JSON.stringify(settings, null, /^[ \t]+/m.exec(originalText)?.[0] ?? 2) + (originalText.endsWith('\n') ? '\n' : '');
  writeFileAtomic(path, originalText.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text);
}

function hasCommand(group: StoredHookGroup, command: string): boolean {
  return group.hooks?.some((hook) => hook.command === command) ?? false;
}

function removeCommand(group: StoredHookGroup, command: string): StoredHookGroup[] {
  if (!hasCommand(group, command)) return [group];
  const hooks = group.hooks?.filter((hook) => hook.command !== command) ?? [];
  return hooks.length > 0 ? [{ ...group, hooks }] : [];
}

// A group's placeholder is an empty group, and a handler's is a no-op. Trailing placeholders are omitted.
function replaceWithPlaceholders(groups: readonly StoredHookGroup[], command: string): StoredHookGroup[] {
  const replaced = groups.map((group) => {
    if (!hasCommand(group, command)) return group;
    const { hooks = [] } = group;
    const retained = hooks.slice(0, hooks.findLastIndex((hook) => hook.command !== command) + 1);
    if (retained.length === 0) return { hooks: [] };
    return {
      ...group,
      hooks: retained.map((hook) => (hook.command === command ? { ...hook, command: 'true' } : hook)),
    };
  });
  return replaced.slice(0, replaced.findLastIndex((group) => !isPlaceholder(group)) + 1);
}

function isPlaceholder(group: StoredHookGroup): boolean {
  return isDeepStrictEqual(group, { hooks: [] });
}
