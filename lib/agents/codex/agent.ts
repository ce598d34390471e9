import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { compose } from 'node:stream';
import { createZstdDecompress } from 'node:zlib';
import type { Agent } from '../agent.ts';
import { createCommandHookInstaller } from '../command-hooks/installer.ts';
import { DIRECTORY_VARIABLE, getConfigDirectory } from './directories.ts';
import { hookAdapter } from './hook-adapter.ts';
import { listUntrustedEvents } from './hook-trust.ts';
import { mcpInstaller } from './mcp-installer.ts';
import { CodexReader } from './reader.ts';

export const codex: Agent = {
  id: 'codex',
  displayName: 'Codex',
  directoryVariable: DIRECTORY_VARIABLE,
  instructionFileName: 'AGENTS.md',
  projectDirectoryName: '.codex',
  getConfigDirectory,
  transcripts: {
    agentName: 'codex',
    recordPrefix: '{"timestamp":',
    listRoots: (environment) =>
      ['sessions', 'archived_sessions'].map((name) => join(getConfigDirectory(environment), name)),
    isTranscript: (path) => /(?:^|\/)rollout-[^/]*\.jsonl(?:\.zst)?$/.test(path),
    decompress: (path) => (path.endsWith('.zst') ? compose(createReadStream(path), createZstdDecompress()) : null),
    // The `workdir` in the JSON arguments of a call, or the `<cwd>` element of the environment context.
    embeddedCwdPattern: /\\"workdir\\":\s*\\"([^"\\]{1,8192})|<cwd>(\/[^<"]{0,8192})/,
    cwdChangePattern: /"type":\s*"(?:session_meta|turn_context)"|"text":\s*"<environment_context>/,
    createReader: (metadata, emit) => new CodexReader(metadata, emit),
  },
  hooks: hookAdapter,
  installer: {
    getHooksPath: (environment) => join(getConfigDirectory(environment), 'hooks.json'),
    hooks: createCommandHookInstaller({ agentId: 'codex', hasFailureEvent: false, trustsByIndex: true }),
    listUntrustedEvents,
    mcp: mcpInstaller,
    setupNote: 'Codex skips new hooks until you trust them: start `codex` and accept them when it asks.',
  },
};
