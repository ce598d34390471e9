import type { Command } from 'commander';
import { listKnownProjects } from '../projects/names.ts';
import { type CommonFlags, openCliContext } from './command.ts';

/** Adds `--project`, whose value is resolved before the action runs. */
export function addProjectFlag(command: Command, role: 'filter' | 'destination', description: string): Command {
  return command.option('--project <name>', description).hook('preAction', async () => {
    const flags = command.opts<CommonFlags & { project?: string }>();
    if (flags.project === undefined) return;
    const { resolveDestinationProject, resolveProjectFilter } = await import('../learnings/project-names.ts');
    const context = openCliContext(flags);
    const project = (role === 'filter' ? resolveProjectFilter : resolveDestinationProject)(context, flags.project);
    const isBareName = !flags.project.includes('/') && project === flags.project.trim().toLowerCase();
    command.setOptionValue('project', project);
    if (role === 'destination' && isBareName && !listKnownProjects(context.home).includes(project))
      process.stderr.write(
        `No known directory belongs to project ${project}, so no agent may get this. A repository with a remote is named by its path or owner/repo.\n`,
      );
  });
}
