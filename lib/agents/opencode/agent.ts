import { join } from 'node:path';
import type { Agent } from '../agent.ts';
import { transcriptDatabase } from './database.ts';
import { DIRECTORY_VARIABLE, getConfigDirectory, getDatabasePath, OTHER_DIRECTORY_VARIABLES } from './directories.ts';
import { hookAdapter } from './hook-adapter.ts';
import { mcpInstaller } from './mcp-installer.ts';
import { pluginInstaller } from './plugin-installer.ts';
import { OpenCodeReader } from './reader.ts';

export const openCode: Agent = {
  id: 'opencode',
  displayName: 'OpenCode',
  directoryVariable: DIRECTORY_VARIABLE,
  otherDirectoryVariables: OTHER_DIRECTORY_VARIABLES,
  instructionFileName: 'AGENTS.md',
  projectDirectoryName: '.opencode',
  getConfigDirectory,
  transcripts: {
    agentName: 'opencode',
    recordPrefix: '{"type":"message",',
    listRoots: (environment) => [getDatabasePath(environment)],
    database: transcriptDatabase,
    isTranscript: () => false,
    embeddedCwdPattern: /"workdir":\s*"((?:[^"\\]|\\.){1,8192})/,
    createReader: (metadata, emit) => new OpenCodeReader(metadata, emit),
  },
  hooks: hookAdapter,
  installer: {
    getHooksPath: (environment) => join(getConfigDirectory(environment), 'plugins', 'dreaming.ts'),
    hooks: pluginInstaller,
    mcp: mcpInstaller,
  },
};
