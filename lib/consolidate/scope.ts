import { millisecondsInDay, millisecondsInHour, millisecondsInMinute, millisecondsInWeek } from 'date-fns/constants';
import { DreamError } from '../base/errors.ts';
import type { Learning } from '../domain/learning.ts';

/** The part of the store that a run may propose changes to. */
export interface ConsolidationScope {
  name: string;
  /** Null for every project. */
  projects: readonly string[] | null;
  category: string | null;
}

const MILLISECONDS_BY_UNIT = new Map([
  ['m', millisecondsInMinute],
  ['h', millisecondsInHour],
  ['d', millisecondsInDay],
  ['w', millisecondsInWeek],
]);
const MAX_SUGGESTED_SCOPES = 12;

export function createProjectsScope(projects: readonly string[] | null): ConsolidationScope {
  return { name: projects?.join(',') ?? '*', projects, category: null };
}

/** Parses `PROJECT[/CATEGORY]`. Both may contain slashes, so the longest match in `projects` wins. */
export function parseScope(
  text: string,
  projects: readonly string[],
  learnings: readonly Learning[],
): ConsolidationScope {
  const name = text.trim().replace(/\/+$/, '');
  if (name === '*') return createProjectsScope(null);
  const [project] = projects
    .filter((candidate) => hasPathPrefix(name, candidate))
    .sort(
      (left, right) => right.length - left.length || Number(name.startsWith(right)) - Number(name.startsWith(left)),
    );
  if (project === undefined) throw createUnknownScopeError(name, projects);
  const scope = { name, projects: [project], category: name.slice(project.length + 1) || null };
  if (scope.category === null || learnings.some((learning) => isInConsolidationScope(scope, learning))) return scope;
  const projectLearnings = learnings.filter((learning) => learning.project === project);
  throw createUnknownScopeError(name, [
    project,
    ...projectLearnings.flatMap(({ category }) => (category ? `${project}/${category}` : [])),
  ]);
}

export function isInConsolidationScope(
  scope: ConsolidationScope,
  { project, category }: Pick<Learning, 'project' | 'category'>,
): boolean {
  return (
    (scope.projects?.includes(project) ?? true) &&
    (scope.category === null || hasPathPrefix(category ?? '', scope.category))
  );
}

/** Parses the window start: a duration such as `24h` before `now`, or an ISO date or time. */
export function parseSince(text: string, now: Date): string {
  const trimmed = text.trim();
  const [, amount, unit = ''] = /^(\d{1,5}(?:\.\d+)?) ?([mhdw])$/.exec(trimmed.toLowerCase()) ?? [];
  const absoluteTimeMs = /^\d{4}-\d\d-\d\d/.test(trimmed) ? Date.parse(trimmed) : Number.NaN;
  const timeMs = amount ? now.getTime() - Number(amount) * (MILLISECONDS_BY_UNIT.get(unit) ?? 0) : absoluteTimeMs;
  if (timeMs < now.getTime()) return new Date(Math.max(0, timeMs)).toISOString();
  throw new DreamError(
    'bad_since',
    `Expected --since to be a duration or a time in the past, got "${text}".`,
    'Use a duration such as 90m, 24h, 7d or 4w, or a date such as 2027-01-31.',
  );
}

function hasPathPrefix(path: string, prefix: string): boolean {
  return `${path}/`.toLowerCase().startsWith(`${prefix}/`.toLowerCase());
}

function createUnknownScopeError(name: string, validScopes: readonly string[]): DreamError {
  const names = [...new Set(validScopes)].sort().slice(0, MAX_SUGGESTED_SCOPES);
  const fix = names.length > 0 ? `Use a scope such as: ${names.join(', ')}.` : 'Omit --scope.';
  return new DreamError('unknown_scope', `Expected --scope to be a stored project or category, got "${name}".`, fix);
}
