import type { Learning } from '../../domain/learning.ts';
import { GLOBAL_PROJECT } from '../../domain/scope.ts';

export interface ExportSelection {
  /** Undefined selects every project. */
  project?: string | undefined;
  /** Whether `_global` learnings are included. */
  global: boolean;
}

export function isSelected(learning: Learning, { project, global }: ExportSelection): boolean {
  return learning.project === GLOBAL_PROJECT ? global : project === undefined || learning.project === project;
}
