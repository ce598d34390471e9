import type { Environment } from '../base/environment.ts';
import { DreamError } from '../base/errors.ts';
import type { Learning } from '../domain/learning.ts';
import { slugifyName } from '../projects/identity.ts';
import { createUnknownProjectError, findProjectName } from '../projects/names.ts';
import type { SkippedItem } from './import-learnings.ts';

/** Returns the local project for the `name` in `source`, or the reason to skip it. */
export type ProjectResolver = (source: string, name: string) => string | SkippedItem;

/** A one-word name that is unknown is kept, since a backup may be restored before its projects are mined. */
export function createProjectResolver(environment: Pick<Environment, 'home' | 'userHome'>): ProjectResolver {
  const projectsByName = new Map<string, string>();
  const resolveName = (name: string): string => {
    const project = findProjectName(environment, name) ?? (/[\s/]/.test(name.trim()) ? '' : slugifyName(name));
    if (project === '') throw createUnknownProjectError(environment.home, name, 'none');
    return project;
  };
  return (source, name) => {
    try {
      return projectsByName.getOrInsertComputed(name, resolveName);
    } catch (error) {
      if (!(error instanceof DreamError)) throw error;
      return { source, reason: 'unknown_project', message: `${error.message} Correct it in the source.` };
    }
  };
}

/** Renames the project of `subject`, also in its quotes. */
export function moveToProject<T extends Pick<Learning, 'project' | 'evidence'>>(subject: T, project: string): T {
  const evidence = subject.evidence.map((quote) => (quote.project === subject.project ? { ...quote, project } : quote));
  return { ...subject, project, evidence };
}
