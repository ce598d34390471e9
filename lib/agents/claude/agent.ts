import type { Agent } from '../agent.ts';
import { autoMemory } from './auto-memory.ts';
import { DIRECTORY_VARIABLE, getConfigDirectory, getProjectsDirectory } from './directories.ts';
import { RECORD_PREFIX } from './fast-path.ts';
import { hookAdapter } from './hook-adapter.ts';
import { readImports } from './imports.ts';
import { installer } from './installer.ts';
import { ClaudeReader } from './reader.ts';
import { readStartupNotes } from './startup-notes.ts';

export const claudeCode: Agent = {
  id: 'claude',
  displayName: 'Claude Code',
  directoryVariable: DIRECTORY_VARIABLE,
  sessionVariable: 'CLAUDE_CODE_SESSION_ID',
  instructionFileName: 'CLAUDE.md',
  projectDirectoryName: '.claude',
  getConfigDirectory,
  readStartupNotes,
  readImports,
  stripHiddenText: (text) => text.replace(/^ {0,3}<!--[^]*?-->/gm, ''),
  autoMemory,
  transcripts: {
    agentName: 'claude-code',
    recordPrefix: RECORD_PREFIX,
    listRoots: (environment) => [getProjectsDirectory(environment)],
    isTranscript,
    isSubagent,
    createReader: (metadata, emit) => new ClaudeReader(metadata, emit),
  },
  hooks: hookAdapter,
  installer,
};

function isTranscript(path: string): boolean {
  if (!path.endsWith('.jsonl') || /(?:^|\/)(?:tool-results\/|agent-acompact-)/.test(path)) return false;
  // Workflows write their own journals next to their subagents' transcripts.
  return !path.includes('/subagents/') || isSubagent(path);
}

function isSubagent(path: string): boolean {
  return /(?:^|\/)agent-[^/]*$/.test(path);
}
