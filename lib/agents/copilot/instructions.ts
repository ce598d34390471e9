import { existsSync, globSync } from 'node:fs';
import { join } from 'node:path';
import { listAncestors } from '../../projects/repository.ts';
import type { AgentEnvironment } from '../agent.ts';
import { type LoadedInstructions, readInstructionFile } from '../instruction-file.ts';
import { getConfigDirectory } from './directories.ts';

const DIRECTORY_FILES = ['.github/copilot-instructions.md', 'AGENTS.md', 'CLAUDE.md', 'GEMINI.md'];
// A rule file whose front matter names paths applies only to those.
const PATH_CONDITION = /^---\r?\n(?:(?!---).*\r?\n)*?(?:applyTo|paths):/;

/** The client reads each directory from the repository root down to `cwd`. Most subagents get no instruction files. */
export function readInstructions(
  environment: AgentEnvironment,
  cwd: string,
  subagentType = 'general-purpose',
): LoadedInstructions[] {
  if (subagentType !== 'general-purpose') return [];
  const configDirectory = getConfigDirectory(environment);
  const ancestors = listAncestors(cwd);
  const rootIndex = ancestors.findIndex((directory) => existsSync(join(directory, '.git')));
  const directories = ancestors.slice(0, Math.max(rootIndex, 0) + 1).toReversed();
  const [root = cwd] = directories;
  const paths = [
    join(configDirectory, 'copilot-instructions.md'),
    ...directories.flatMap((directory) => DIRECTORY_FILES.map((name) => join(directory, name))),
    ...listRuleFiles(join(configDirectory, 'instructions'), '.instructions.md'),
    ...listRuleFiles(join(root, '.github/instructions'), '.instructions.md'),
    ...listRuleFiles(join(root, '.claude/rules'), '.md'),
  ];
  return paths
    .map((path) => ({ path, text: readInstructionFile(path) }))
    .filter(({ text }) => !PATH_CONDITION.test(text));
}

// `globSync` loads its matcher on first use, which a hook avoids for a missing directory.
function listRuleFiles(directory: string, suffix: string): string[] {
  const names = existsSync(directory) ? globSync(`**/*${suffix}`, { cwd: directory }) : [];
  return names.sort().map((name) => join(directory, name));
}
