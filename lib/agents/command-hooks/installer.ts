import { lstatSync, rmSync } from 'node:fs';
import { getLauncherPath, quoteShellArgument, writeLauncher } from '../../base/launchers.ts';
import type { HomePaths } from '../../base/paths.ts';
import { readText } from '../../base/read.ts';
import type { HookInstaller } from '../agent.ts';
import { applyHooks, type HookGroup, listHookEvents, readSettings, writeSettings } from './settings-file.ts';

const GUARD_EVENT = 'PreToolUse';
// Codex accepts `Edit` and `Write` for its patches.
const EDIT_MATCHER = 'Edit|MultiEdit|Write|NotebookEdit|WebFetch|Skill';
// Covers rebuilding the bundle after an upgrade on a loaded machine. The agent continues after a timeout.
const TIMEOUT_SECONDS = 10;
// The most that Codex allows.
const SESSION_END_TIMEOUT_SECONDS = 3;

export interface CommandHookOptions {
  agentId: string;
  /** Whether the agent reports failed calls with `PostToolUseFailure`. */
  hasFailureEvent: boolean;
  /** Whether the agent identifies a trusted hook by its index, so that moving one would disable it. */
  trustsByIndex: boolean;
}

/** Returns the installer for an agent that lists command hooks by event in a JSON file. */
export function createCommandHookInstaller(options: CommandHookOptions): HookInstaller {
  const { agentId, trustsByIndex } = options;
  return {
    validateFile: (path) => void readSettings(path),
    readStatus(home, path) {
      const settings = readSettings(path);
      const events = listHookEvents(settings, getHookCommand(home, agentId));
      return {
        isInstalled: events.includes('SessionStart'),
        hasGuard: events.length > 0 ? events.includes(GUARD_EVENT) : null,
        hasEditHook: listHookEvents(settings, getEditHookCommand(home, agentId)).length > 0,
        hasTurnEnd: events.includes('Stop'),
        disabledBy: settings.disableAllHooks === true ? 'disableAllHooks' : null,
      };
    },
    write(home, path, hasGuard, hasEditHook) {
      const { hooks } = createHookSettings(home, options, hasGuard);
      const settings = applyHooks(readSettings(path), getHookCommand(home, agentId), hooks, trustsByIndex);
      const command = getEditHookCommand(home, agentId);
      const editHooks: Record<string, HookGroup[]> = hasEditHook
        ? { PostToolUse: [{ matcher: EDIT_MATCHER, ...createGroup(command) }] }
        : {};
      writeSettings(path, applyHooks(settings, command, editHooks, trustsByIndex));
    },
    remove(home, path, mayDeleteFile) {
      const commands = [getEditHookCommand(home, agentId), getHookCommand(home, agentId)];
      // A file without Dreaming's hooks does not have to be valid JSON.
      const settings = readText(path)?.includes('dream-hook') ? readSettings(path) : {};
      if (commands.every((command) => listHookEvents(settings, command).length === 0)) return false;
      const remainingSettings = commands.reduce(
        (rest, command) => applyHooks(rest, command, {}, trustsByIndex),
        settings,
      );
      if (mayDeleteFile && lstatSync(path).isFile() && Object.keys(remainingSettings).length === 0) rmSync(path);
      else writeSettings(path, remainingSettings);
      return true;
    },
  };
}

/** Returns the settings that make an agent call the hooks of `home`, and writes the launcher that they reference. */
export function createHookSettings(
  home: HomePaths,
  { agentId, hasFailureEvent }: CommandHookOptions,
  hasGuard: boolean,
): { hooks: Record<string, HookGroup[]> } {
  writeLauncher(home, 'dream-hook');
  const group = createGroup(getHookCommand(home, agentId));
  return {
    hooks: {
      SessionStart: [group],
      SubagentStart: [group],
      UserPromptSubmit: [group],
      Stop: [group],
      SessionEnd: [{ hooks: group.hooks.map((hook) => ({ ...hook, timeout: SESSION_END_TIMEOUT_SECONDS })) }],
      // A shell call can fail with exit code 0, as in `missing | tail`.
      PostToolUse: [{ matcher: 'Bash', ...group }],
      ...(hasFailureEvent ? { PostToolUseFailure: [group] } : {}),
      ...(hasGuard ? { [GUARD_EVENT]: [group] } : {}),
    },
  };
}

function createGroup(command: string): HookGroup {
  return { hooks: [{ type: 'command', command, timeout: TIMEOUT_SECONDS }] };
}

/** The hook ignores the extra argument. It lets this entry come and go without changing one that is trusted. */
export function getEditHookCommand(home: HomePaths, agentId: string): string {
  return getHookCommand(home, `${agentId} edits`);
}

/** Exit code 2 would block the prompt or call, so the command exits with 0 after any failure. */
export function getHookCommand(home: HomePaths, agentId: string): string {
  return `${quoteShellArgument(getLauncherPath(home, 'dream-hook'))} ${agentId} 2>/dev/null || true`;
}
