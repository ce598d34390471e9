import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type EnvironmentVariables, resolveEnvironment } from '../../base/environment.ts';
import { listAncestors } from '../../projects/repository.ts';
import type { AgentEnvironment, HookAdapter } from '../agent.ts';
import { formatHookResponse, mayMaskStatus, parseHookEvent } from '../command-hooks/protocol.ts';
import type { HookEvent, HookResponse } from '../hook-event.ts';
import { type LoadedInstructions, readInstructionFile } from '../instruction-file.ts';
import { asFields, asText } from '../transcripts/fields.ts';
import { classifyResult, normalizeCalls } from './calls.ts';
import { getConfigDirectory, getDatabasePath } from './directories.ts';
import { isHeadlessSession } from './headless.ts';

const CLAUDE_DISABLING_VARIABLES = ['OPENCODE_DISABLE_CLAUDE_CODE', 'OPENCODE_DISABLE_CLAUDE_CODE_PROMPT'];

export const hookAdapter: HookAdapter = { parseEvent, formatResponse, readInstructions };

/** `plugin.ts` sends the command hook protocol, with a tool part's `state` instead of a result. */
function parseEvent(payload: unknown, env: EnvironmentVariables): HookEvent | null {
  const fields = asFields(payload);
  const isHeadless = isHeadlessSession(fields.permission);
  const event = parseHookEvent(payload, {
    isInteractive: fields.has_terminal_ui === true && !isHeadless,
    normalizeCalls,
  });
  if (event?.kind === 'stop') {
    const transcriptPath = join(getDatabasePath(resolveEnvironment(env)), event.session);
    return { ...event, transcriptPath, canContinue: !event.isSessionEnd && !isHeadless && !fields.stop_hook_active };
  }
  const callDirectory = asText(asFields(fields.tool_input).workdir);
  if (event?.kind === 'call') return { ...event, callDirectory };
  if (event?.kind !== 'result') return event;
  const state = asFields(fields.state);
  const outcome = classifyResult(asText(fields.tool_name), state);
  if (outcome === 'refused' || outcome === 'cancelled') return null;
  const call = { ...event.call, error: asText(state.error ?? state.output) };
  const isSuccess = outcome === 'ok' && (call.tool !== 'Bash' || !mayMaskStatus(call.input));
  return { ...event, call, callDirectory, failed: outcome === 'failed', isSuccess };
}

// The plugin submits the context of a Stop event as a prompt.
function formatResponse(eventName: string, response: HookResponse): string {
  return formatHookResponse(eventName, { ...response, context: response.continuation ?? response.context });
}

// OpenCode loads the first user file that exists, and every project file with the first name that has one.
function readInstructions(environment: AgentEnvironment, cwd: string): LoadedInstructions[] {
  const readsClaudeFiles = !CLAUDE_DISABLING_VARIABLES.some((name) =>
    /^(?:1|true)$/i.test(environment.env[name] ?? ''),
  );
  const userFile = [
    join(getConfigDirectory(environment), 'AGENTS.md'),
    ...(readsClaudeFiles ? [join(environment.userHome, '.claude', 'CLAUDE.md')] : []),
  ].find(existsSync);
  const ancestors = listAncestors(cwd);
  const rootIndex = ancestors.findIndex((directory) => existsSync(join(directory, '.git')));
  const directories = rootIndex < 0 ? ancestors : ancestors.slice(0, rootIndex + 1);
  const projectFiles = ['AGENTS.md', ...(readsClaudeFiles ? ['CLAUDE.md'] : []), 'CONTEXT.md']
    .map((name) => directories.map((directory) => join(directory, name)).filter(existsSync))
    .find((paths) => paths.length > 0);
  return [...(userFile ? [userFile] : []), ...(projectFiles ?? [])].map((path) => ({
    path,
    text: readInstructionFile(path),
  }));
}
