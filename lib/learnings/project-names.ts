// Resolves the project names that users type, among the known directories and the journal's projects.
import { diffChars } from 'diff';
import type { Environment } from '../base/environment.ts';
import { slugifyName } from '../projects/identity.ts';
import { createUnknownProjectError, findProjectName, listProjectAliases, toUnknownProject } from '../projects/names.ts';
import { openStore } from './store.ts';

type NameEnvironment = Pick<Environment, 'home' | 'userHome' | 'now'>;

// Inserted and deleted characters. A substitution counts as two, which would relate `api` to `app`.
const MAX_EDITS = 2;
const MAX_EDITS_IN_SHORT_NAME = 1;
const SHORT_NAME_CHARS = 4;

/** Any name in the journal is taken verbatim, so that a learning with an unresolvable project can be found. */
export function resolveProjectFilter(environment: NameEnvironment, input: string): string {
  if (isStoredProject(environment, input)) return input;
  return findProjectName(environment, input) ?? requireUnknownProject(environment, input);
}

/** A project that is not mined yet is accepted by its name, unless that is a misspelling of a known one. */
export function resolveDestinationProject(environment: NameEnvironment, input: string): string {
  const knownProject = findProjectName(environment, input);
  if (knownProject !== null) return knownProject;
  const project = requireUnknownProject(environment, input);
  // Project names are lowercase, so any other unknown `input` is a label that hooks would not compute.
  if (project !== input.trim() && !isStoredProject(environment, project))
    throw createUnknownProjectError(environment.home, input, 'none');
  const maxEditLength = project.length > SHORT_NAME_CHARS ? MAX_EDITS : MAX_EDITS_IN_SHORT_NAME;
  const similarAlias = listProjectAliases(environment.home).find(({ alias }) =>
    diffChars(project, slugifyName(alias), { maxEditLength }),
  );
  if (!similarAlias || isStoredProject(environment, project)) return project;
  throw createUnknownProjectError(environment.home, input, `none, and resembles ${similarAlias.project}`);
}

function requireUnknownProject({ home }: NameEnvironment, input: string): string {
  const project = toUnknownProject(input);
  if (project === null) throw createUnknownProjectError(home, input, 'none');
  return project;
}

function isStoredProject(environment: NameEnvironment, project: string): boolean {
  return openStore(environment).transactions.some(({ body }) => body?.project === project);
}
