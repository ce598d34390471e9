import type { HomePaths } from '../base/paths.ts';
import type { Check } from '../domain/check.ts';
import { readActivity } from '../evidence/activity.ts';
import { type ReplaySummary, replayChecks } from '../evidence/check-replay.ts';
import { formatReplayCounts } from '../reports/check-report.ts';
import { validateCheck } from '../triggers/checks/validate.ts';

export interface CheckPreview {
  description: string;
  /** Null if the check is invalid. `description` then gives the reason. */
  summary: ReplaySummary | null;
}

/** Replays an unsaved `check` over the stored activity of `project`. */
export function previewCheck(home: HomePaths, project: string, check: Check): CheckPreview {
  const problem = validateCheck(check);
  const [replay] = problem ? [] : replayChecks([{ check, project }], readActivity(home));
  return replay
    ? toCheckPreview(replay.summary)
    : { description: `The check cannot be used: ${problem}.`, summary: null };
}

export function toCheckPreview(summary: ReplaySummary): CheckPreview {
  return { description: formatReplayCounts(summary), summary };
}
