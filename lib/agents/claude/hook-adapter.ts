import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { EnvironmentVariables } from '../../base/environment.ts';
import { listAncestors } from '../../projects/repository.ts';
import type { AgentEnvironment, HookAdapter } from '../agent.ts';
import { formatHookResponse, mayMaskStatus, parseHookEvent } from '../command-hooks/protocol.ts';
import type { HookEvent, HookResponse } from '../hook-event.ts';
import { type LoadedInstructions, readInstructionFile } from '../instruction-file.ts';
import { normalizeCall } from '../tool-call.ts';
import { getConfigDirectory } from './directories.ts';

const PROJECT_FILES = ['CLAUDE.md', 'CLAUDE.local.md', '.claude/CLAUDE.md'];
const AGENTS_FILE_IMPORT = /(?:^|\s)@(?:\.\/)?AGENTS\.md(?:\s|$)/;
const SUBAGENTS_WITHOUT_INSTRUCTIONS = new Set<string | undefined>(['Explore', 'Plan']);

export const hookAdapter: HookAdapter = { parseEvent, formatResponse, readInstructions };

function parseEvent(payload: unknown, env: EnvironmentVariables): HookEvent | null {
  const event = parseHookEvent(payload, {
    isInteractive: env.CLAUDE_CODE_SESSION_ATTENDED !== '0',
    normalizeCalls: (tool, args) => [normalizeCall(tool, args)],
  });
  // Claude Code sends PostToolUse only for exit code 0, which proves success unless the status may be masked.
  return event?.kind === 'result' && !event.failed && !mayMaskStatus(event.call.input)
    ? { ...event, isSuccess: true }
    : event;
}

// Context also continues a turn. A `block` would be shown as a problem, and be mined as a hook error.
function formatResponse(eventName: string, response: HookResponse): string {
  return formatHookResponse(eventName, { ...response, context: response.continuation ?? response.context });
}

function readInstructions(environment: AgentEnvironment, cwd: string, subagentType?: string): LoadedInstructions[] {
  if (SUBAGENTS_WITHOUT_INSTRUCTIONS.has(subagentType)) return [];
  return listInstructionFiles(environment, cwd).map((path) => ({ path, text: readInstructionFile(path) }));
}

// Claude Code loads AGENTS.md only if CLAUDE.md imports it, or if none of `PROJECT_FILES` exists.
function listInstructionFiles(environment: AgentEnvironment, cwd: string): string[] {
  const ancestors = listAncestors(cwd);
  const userFile = join(getConfigDirectory(environment), 'CLAUDE.md');
  const projectFiles = ancestors
    .flatMap((directory) => PROJECT_FILES.map((name) => join(directory, name)))
    .filter((path) => path !== userFile && existsSync(path));
  const agentsFiles = ancestors
    .filter(
      (directory) =>
        projectFiles.length === 0 || AGENTS_FILE_IMPORT.test(readInstructionFile(join(directory, 'CLAUDE.md'))),
    )
    .map((directory) => join(directory, 'AGENTS.md'));
  return [userFile, ...projectFiles, ...agentsFiles];
}
