import { deduplicateBy } from '../base/collections.ts';
import { stripExportBlock } from '../text/export-block.ts';
import { type Passage, splitPassages, stripBlockSyntax } from '../text/passages.ts';
import { sanitizeText } from '../text/redact.ts';
import { collapseWhitespace } from '../text/truncate.ts';
import type { Agent, AgentEnvironment } from './agent.ts';
import { AGENTS } from './registry.ts';

/** A paragraph or list item that an agent loads at the start of a session. */
export interface LoadedRule {
  path: string;
  text: string;
}

/**
 * Returns the rules that all agents in `agentNames` load without Dreaming in `directories`, which belong to one
 * project. With no `agentNames`, returns those that any agent loads.
 */
export function readLoadedRules(
  environment: AgentEnvironment,
  directories: readonly string[],
  agentNames: ReadonlySet<string> = new Set(),
): LoadedRule[] {
  // A project with no known directory still has the user-level rules.
  const cwds = directories.length > 0 ? directories : ['/'];
  const usedAgents = AGENTS.filter(({ transcripts }) => agentNames.has(transcripts.agentName));
  const ruleLists = (usedAgents.length > 0 ? usedAgents : AGENTS).map((agent) =>
    readAgentRules(agent, environment, cwds),
  );
  const requiredTexts = usedAgents.length > 0 ? ruleLists.map((rules) => new Set(rules.map(({ text }) => text))) : [];
  return deduplicateBy(ruleLists.flat(), ({ text }) => text).filter(({ text }) =>
    requiredTexts.every((texts) => texts.has(text)),
  );
}

function readAgentRules(agent: Agent, environment: AgentEnvironment, cwds: readonly string[]): LoadedRule[] {
  const files = cwds.flatMap((cwd) => [
    ...agent.hooks.readInstructions(environment, cwd),
    ...(agent.readStartupNotes?.(environment, cwd) ?? []),
  ]);
  return deduplicateBy(files, ({ text }) => text).flatMap(({ path, text }) =>
    listLoadedPassages(agent, text).map((passage) => ({ path, text: formatRuleText(passage) })),
  );
}

/** The passages of an instruction file's `text` that `agent` shows its model, without the block that Dreaming exports. */
export function listLoadedPassages(agent: Agent, text: string): Passage[] {
  const body = stripExportBlock(text.replace(/\r\n?/g, '\n').trim());
  // A passage with a NUL or a replacement character is not valid UTF-8, so the model cannot read it.
  return splitPassages(agent.stripHiddenText?.(body) ?? body).filter(
    ({ lines }) =>
      stripBlockSyntax(lines.join('\n')).trim() !== '' &&
      !lines.some((line) => line.includes('\0') || line.includes('\ufffd')),
  );
}

/** The redacted text of `passage`, on one line. */
export function formatRuleText({ lines }: Passage): string {
  return collapseWhitespace(stripBlockSyntax(sanitizeText(lines.join('\n'))));
}
