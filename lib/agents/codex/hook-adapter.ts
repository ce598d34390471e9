import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { listAncestors } from '../../projects/repository.ts';
import type { AgentEnvironment, HookAdapter } from '../agent.ts';
import { formatHookResponse, parseHookEvent } from '../command-hooks/protocol.ts';
import type { HookEvent, HookResponse } from '../hook-event.ts';
import { type LoadedInstructions, readInstructionFile, truncateToBytes } from '../instruction-file.ts';
import { asFields, asText } from '../transcripts/fields.ts';
import { normalizeCalls } from './calls.ts';
import { readConfigTable } from './config-file.ts';
import { getConfigDirectory } from './directories.ts';
import { readExitCode } from './exit-code.ts';

const DEFAULT_PROJECT_DOC_MAX_BYTES = 32 * 1024;

export const hookAdapter: HookAdapter = { parseEvent, formatResponse, readInstructions };

function parseEvent(payload: unknown): HookEvent | null {
  const event = parseHookEvent(payload, { isInteractive: true, normalizeCalls });
  if (event?.kind !== 'result' || event.isSuccess) return event;
  const { transcriptPath } = event;
  const callId = asText(asFields(payload).tool_use_id);
  return { ...event, readExitCode: () => (transcriptPath && callId ? readExitCode(transcriptPath, callId) : null) };
}

// Codex rejects context at the end of a turn.
function formatResponse(eventName: string, response: HookResponse): string {
  const { continuation } = response;
  return continuation
    ? JSON.stringify({ decision: 'block', reason: continuation })
    : formatHookResponse(eventName, response);
}

// Codex reads one file per directory from the repository root down to `cwd`. These share one size limit, which does
// not apply to the user's own file.
function readInstructions(environment: AgentEnvironment, cwd: string): LoadedInstructions[] {
  const configDirectory = getConfigDirectory(environment);
  const ancestors = listAncestors(cwd);
  const rootIndex = ancestors.findIndex((directory) => existsSync(join(directory, '.git')));
  const configuredLimit = readConfigTable(configDirectory, null).project_doc_max_bytes?.replaceAll('_', '');
  let remainingBytes = Number(configuredLimit ?? DEFAULT_PROJECT_DOC_MAX_BYTES);
  const instructions = [readDirectoryInstructions(configDirectory)];
  for (const directory of ancestors.slice(0, Math.max(rootIndex, 0) + 1).toReversed()) {
    const { path, text } = readDirectoryInstructions(directory);
    instructions.push({ path, text: truncateToBytes(text, remainingBytes) });
    remainingBytes -= Buffer.byteLength(text);
  }
  return instructions;
}

// A non-empty override replaces AGENTS.md.
function readDirectoryInstructions(directory: string): LoadedInstructions {
  const overridePath = join(directory, 'AGENTS.override.md');
  const path = readInstructionFile(overridePath) ? overridePath : join(directory, 'AGENTS.md');
  return { path, text: readInstructionFile(path) };
}
