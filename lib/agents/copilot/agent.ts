import { join } from 'node:path';
import type { Agent } from '../agent.ts';
import { DIRECTORY_VARIABLE, getConfigDirectory, SESSIONS_DIRECTORY_NAME } from './directories.ts';
import { hookAdapter } from './hook-adapter.ts';
import { installer } from './installer.ts';
import { CopilotReader } from './reader.ts';

export const copilot: Agent = {
  id: 'copilot',
  displayName: 'Copilot CLI',
  directoryVariable: DIRECTORY_VARIABLE,
  sessionVariable: 'COPILOT_AGENT_SESSION_ID',
  instructionFileName: 'AGENTS.md',
  projectDirectoryName: '.github',
  getConfigDirectory,
  transcripts: {
    agentName: 'copilot',
    recordPrefix: '{"type":',
    listRoots: (environment) => [join(getConfigDirectory(environment), SESSIONS_DIRECTORY_NAME)],
    // A session's directory also contains files that the agent wrote, under any name.
    isTranscript: (path) => /(?:^|\/)[\da-f]{8}-[\da-f-]{27}\/events\.jsonl$/i.test(path),
    cwdChangePattern: /"type":\s*"session\.(?:start|resume|context_changed)"/,
    deletesUndoneTurns: true,
    createReader: (metadata, emit) => new CopilotReader(metadata, emit),
  },
  hooks: hookAdapter,
  installer,
};
