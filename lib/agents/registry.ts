import type { Agent, TranscriptFormat } from './agent.ts';
import { claudeCode } from './claude/agent.ts';
import { codex } from './codex/agent.ts';
import { copilot } from './copilot/agent.ts';
import { openCode } from './opencode/agent.ts';

export { getProjectsDirectory as getProjectsRoot } from './claude/directories.ts';

export const AGENTS: readonly Agent[] = [claudeCode, codex, openCode, copilot];

/** Setup installs it when it detects no agent, and `--projects-root` overrides its transcript directory. */
export const DEFAULT_AGENT: Agent = claudeCode;

export function getAgent(id: string): Agent {
  const agent = AGENTS.find((candidate) => candidate.id === id);
  if (!agent)
    throw new Error(`Expected an agent id (${AGENTS.map((candidate) => candidate.id).join(', ')}), got "${id}".`);
  return agent;
}

/** `agentName` is the `TranscriptFormat.agentName` that cursors and evidence store. */
export function getTranscriptAgent(agentName: string): Agent {
  const agent = AGENTS.find(({ transcripts }) => transcripts.agentName === agentName);
  if (!agent) throw new Error(`Expected the agentName of a registered agent, got "${agentName}".`);
  return agent;
}

/**
 * The format of `path` in a directory that can contain any agent's transcripts. The last match wins, because the first
 * agent's transcripts have no distinctive file name.
 */
export function findTranscriptFormat(path: string): TranscriptFormat | undefined {
  return AGENTS.findLast(({ transcripts }) => transcripts.isTranscript(path))?.transcripts;
}

/** The environment variables that relocate the agents' directories. */
export function listDirectoryVariables(): string[] {
  return AGENTS.flatMap((agent) => [agent.directoryVariable, ...(agent.otherDirectoryVariables ?? [])]);
}
