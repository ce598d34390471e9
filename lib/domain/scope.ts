/** The project whose learnings reach every project. */
export const GLOBAL_PROJECT = '_global';

/** Whether something that belongs to `owner` applies in `project`. */
export function appliesToProject(owner: string, project: string): boolean {
  return owner === project || owner === GLOBAL_PROJECT;
}
