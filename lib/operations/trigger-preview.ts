import type { HomePaths } from '../base/paths.ts';
import type { Matcher } from '../domain/matcher.ts';
import { GLOBAL_PROJECT } from '../domain/scope.ts';
import { readActivity } from '../evidence/activity.ts';
import { truncateEnd } from '../text/truncate.ts';
import { compileTrigger } from '../triggers/compile.ts';
import { validateManualMatcher } from '../triggers/manual-matcher.ts';

const MAX_EXAMPLES = 3;
const MAX_EXAMPLE_CHARS = 160;

export interface TriggerPreview {
  /** Why the trigger cannot be saved, or null. */
  problem: string | null;
  row_count: number;
  match_count: number;
  examples: string[];
}

/** Replays `trigger` over the stored calls and prompts of `project`. */
export function previewTrigger(home: HomePaths, project: string, trigger: Matcher): TriggerPreview {
  const problem = validateManualMatcher(trigger);
  if (problem) return { problem, row_count: 0, match_count: 0, examples: [] };
  const isMatch = compileTrigger(trigger);
  const texts: string[] = [];
  let rowCount = 0;
  for (const row of readActivity(home, { projects: project === GLOBAL_PROJECT ? null : [project] })) {
    rowCount++;
    if (isMatch(row)) texts.push(row.kind === 'call' ? row.input : row.text);
  }
  const examples = [...new Set(texts)].slice(-MAX_EXAMPLES).map((text) => truncateEnd(text, MAX_EXAMPLE_CHARS));
  return { problem, row_count: rowCount, match_count: texts.length, examples };
}
