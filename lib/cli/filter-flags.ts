import type { Command } from 'commander';
import type { LearningFilter } from '../operations/search.ts';
import type { CommonFlags } from './command.ts';
import { createTypeOption } from './learning-flags.ts';
import { addProjectFlag } from './project-flag.ts';

export type FilterFlags = CommonFlags & LearningFilter;

export function addFilterFlags(command: Command): Command {
  return addProjectFlag(command, 'filter', 'only the learnings of this project and of _global')
    .addOption(createTypeOption())
    .option('--all', 'include dwelling, faded, retired and vetoed learnings');
}
