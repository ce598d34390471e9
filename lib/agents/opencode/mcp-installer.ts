import { applyEdits, modify, parse, type ParseError, printParseErrorCode } from 'jsonc-parser';
import { readStrictText } from '../../base/read.ts';
import { writeFileAtomic } from '../../base/write.ts';
import type { AgentEnvironment } from '../agent.ts';
import { MCP_SERVER_NAME, type McpInstaller } from '../mcp-installer.ts';
import { asFields, asList, asText } from '../transcripts/fields.ts';
import { getGlobalConfigDirectory, listConfigPaths } from './directories.ts';

interface ServerEntry {
  path: string;
  /** The content of the file at `path`. */
  text: string;
  command: string[];
}

export const mcpInstaller: McpInstaller = {
  program: 'opencode',
  readServerCommand: (environment) => findServerEntry(environment)?.command ?? null,
  getAddArguments: (serverCommand) => ['mcp', 'add', MCP_SERVER_NAME, '--', ...serverCommand],
  removeArguments: null,
  removeEntry(environment) {
    const entry = findServerEntry(environment);
    if (entry)
      writeFileAtomic(entry.path, applyEdits(entry.text, modify(entry.text, ['mcp', MCP_SERVER_NAME], undefined, {})));
  },
};

/** Returns the entry with the highest precedence. Throws if a config file is invalid. */
function findServerEntry(environment: AgentEnvironment): ServerEntry | undefined {
  const entries = listConfigPaths(getGlobalConfigDirectory(environment)).flatMap((path) => {
    const text = readStrictText(path) ?? '';
    const errors: ParseError[] = [];
    const config = asFields(parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }));
    const [error] = errors;
    if (error)
      throw new Error(`${path} is not valid JSON: ${printParseErrorCode(error.error)} at offset ${error.offset}.`);
    const server = asFields(config.mcp)[MCP_SERVER_NAME];
    return server === undefined ? [] : { path, text, command: asList(asFields(server).command).map(asText) };
  });
  return entries.at(-1);
}
