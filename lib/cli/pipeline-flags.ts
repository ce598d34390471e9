import type { Command } from 'commander';
import type { PipelineFlags } from '../pipeline/options.ts';
import type { CommonFlags } from './command.ts';

export type PipelineCommandFlags = CommonFlags & PipelineFlags;

export function addPipelineFlags(command: Command): Command {
  return command
    .option('--offline [dir]', 'answer model calls from canned responses, in a temporary home unless --home is given')
    .option('--projects-root <dir>', "Claude Code's transcripts (default: ~/.claude/projects)")
    .option('--force-day <date>', 'record the results under this date')
    .option('--slugs <a,b>', 'only these projects')
    .option('--dry-run', 'write and send nothing; print what would be sent and its price');
}
