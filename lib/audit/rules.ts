import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { Agent, AgentEnvironment } from '../agents/agent.ts';
import { type LoadedInstructions, readInstructionFile } from '../agents/instruction-file.ts';
import { formatRuleText, listLoadedPassages } from '../agents/loaded-rules.ts';
import { AGENTS } from '../agents/registry.ts';
import { deduplicateBy } from '../base/collections.ts';
import { createHashId } from '../base/hash.ts';
import type { Exclusion } from '../projects/exclusion.ts';
import { findRepository, listAncestors, resolveRealPath } from '../projects/repository.ts';
import { stripExportBlock } from '../text/export-block.ts';
import { findPassageIndex, type Passage } from '../text/passages.ts';
import { sanitizeText } from '../text/redact.ts';
import { truncateEnd } from '../text/truncate.ts';

/** A location from which an agent loads a rule. */
export interface RuleSource {
  /** Without symlinks. */
  path: string;
  /** Null if the file changed while it was read, or the agent loads only part of the passage. */
  line: number | null;
  passage: Passage;
  agent: Agent;
  /** The subdirectory of the checkout whose sessions load it, or '' for all sessions. */
  directory: string;
}

/** A passage of an instruction file. The model decides whether it states a rule. */
export interface InstructionRule {
  /** The hash of `heading` and `text`. */
  key: string;
  heading: string;
  /** Redacted, and preceded by the passages that it continues. */
  text: string;
  sources: [RuleSource, ...RuleSource[]];
}

const MAX_RULE_CHARS = 1500;
const MAX_CONTEXT_CHARS = 160;
const MAX_PARENT_COUNT = 2;
const IMPORTS_ONLY = /^(?:@\S+ ?)+$/;

/** The distinct passages of the instruction files that any agent loads in `cwd`, except those in excluded directories. */
export function readInstructionRules(
  environment: AgentEnvironment,
  cwd: string,
  exclusion: Pick<Exclusion, 'hasDirectory'>,
): InstructionRule[] {
  const rulesByKey = new Map<string, InstructionRule>();
  for (const agent of AGENTS) {
    for (const { path, text, directory } of readAgentFiles(agent, environment, cwd)) {
      if (exclusion.hasDirectory(dirname(path))) continue;
      const fileLines = readInstructionFile(path).split(/\r\n?|\n/);
      let startIndex = 0;
      for (const passage of listLoadedPassages(agent, stripHiddenText(text))) {
        const lineIndex = findPassageIndex(fileLines, passage, startIndex);
        if (lineIndex >= 0) startIndex = lineIndex + passage.lines.length;
        const source = { path, line: lineIndex < 0 ? null : lineIndex + 1, passage, agent, directory };
        const rule = describePassage(passage);
        if (rulesByKey.has(rule.key)) rulesByKey.get(rule.key)?.sources.push(source);
        else if (!IMPORTS_ONLY.test(rule.text)) rulesByKey.set(rule.key, { ...rule, sources: [source] });
      }
    }
  }
  return [...rulesByKey.values()];
}

/** Those of `workingDirectories` (relative to the checkout) and their ancestors below `cwd` that have an instruction file. */
export function listNestedInstructionDirectories(cwd: string, workingDirectories: Iterable<string>): string[] {
  const checkout = findRepository(cwd)?.checkout ?? cwd;
  const ancestors = [...new Set(workingDirectories)].flatMap((directory) => listAncestors(join(checkout, directory)));
  return [...new Set(ancestors)]
    .filter((path) => path.startsWith(`${cwd}/`) && !path.includes('/node_modules/'))
    .filter((path) => AGENTS.some(({ instructionFileName }) => existsSync(join(path, instructionFileName))))
    .sort();
}

/** Removes what any agent hides from its model, so that a file that several agents load gives each rule once. */
function stripHiddenText(text: string): string {
  // The markers of the export block are comments too, so that block is removed first.
  const userText = stripExportBlock(text.replace(/\r\n?/g, '\n').trim());
  return AGENTS.reduce((body, agent) => agent.stripHiddenText?.(body) ?? body, userText);
}

function describePassage(passage: Passage): Omit<InstructionRule, 'sources'> {
  const heading = truncateEnd(sanitizeText(passage.heading), MAX_CONTEXT_CHARS);
  const parentTexts = passage.parents
    .slice(-MAX_PARENT_COUNT)
    .map((parent) => truncateEnd(formatRuleText(parent), MAX_CONTEXT_CHARS).replace(/(?<![:：*_|])$/, ' ›'));
  const text = truncateEnd([...parentTexts, formatRuleText(passage)].join(' '), MAX_RULE_CHARS);
  return { key: createHashId(heading, text), heading, text };
}

/** The files that the user wrote, so not the agent's own memory. An import has the `directory` of its importer. */
function readAgentFiles(
  agent: Agent,
  environment: AgentEnvironment,
  cwd: string,
): (LoadedInstructions & Pick<RuleSource, 'directory'>)[] {
  const memoryDirectories = agent.autoMemory?.listDirectories(environment) ?? [];
  const notes = (agent.readStartupNotes?.(environment, cwd) ?? []).filter(
    ({ path }) => !memoryDirectories.includes(dirname(path)),
  );
  const checkout = findRepository(cwd)?.checkout ?? cwd;
  const files = [...agent.hooks.readInstructions(environment, cwd), ...notes].flatMap((file) => {
    const owner = listAncestors(cwd).find((ancestor) => file.path.startsWith(`${ancestor}/`)) ?? '';
    const directory = owner.startsWith(`${checkout}/`) ? relative(checkout, owner) : '';
    return [file, ...(agent.readImports?.(environment, file) ?? [])].map(({ path, text }) => ({
      path: resolveRealPath(path) ?? path,
      text,
      directory,
    }));
  });
  return deduplicateBy(files, ({ path }) => path).filter(({ text }) => text !== '');
}
