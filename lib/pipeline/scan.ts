import { listFailedCalls, findMistakes, type Mistake } from '../analyze/local/find-mistakes.ts';
import { compareByTime, CallHistory } from '../analyze/local/call-history.ts';
import { describeMistake } from '../analyze/local/learning-content.ts';
import { listFindings } from '../analyze/local/recurring/find.ts';
import type { Finding } from '../analyze/local/recurring/finding.ts';
import { findRepeatedPrompts } from '../analyze/local/repeated-prompts.ts';
import type { Activity } from '../domain/activity.ts';
import type { Config } from '../domain/config.ts';
import type { ScanResult, OccurrenceSpread } from '../domain/scan.ts';

/** Finds the recurring agent mistakes and the repeated user prompts in `activity`. */
export function scanHistory(activity: readonly Activity[], config: Config): ScanResult {
  const calls = activity.filter((row) => row.kind === 'call');
  const prompts = activity.filter((row) => row.kind === 'prompt').sort(compareByTime);
  const history = new CallHistory().add(calls);
  return {
    ...computeSpread(activity),
    calls: calls.length,
    prompts: prompts.length,
    mistakes: [
      ...findMistakes(history, config).map(summarizeMistake),
      ...listFindings(activity, history)
        .filter(({ isObsolete }) => !isObsolete)
        .map(summarizeFinding),
    ].sort((left, right) => right.sessions - left.sessions),
    retyped: findRepeatedPrompts(prompts).map(({ text, prompts: occurrences }) => ({
      text,
      times: occurrences.length,
      ...computeSpread(occurrences),
    })),
  };
}

function summarizeMistake(mistake: Mistake): ScanResult['mistakes'][number] {
  const failures = listFailedCalls(mistake.failures);
  return {
    ...describeMistake(mistake),
    ...computeSpread(failures),
    wasted_calls: failures.length,
    trigger: mistake.trigger,
    tool_use_ids: failures.map(({ record }) => record),
  };
}

function summarizeFinding({ description, calls }: Finding): ScanResult['mistakes'][number] {
  return {
    ...description,
    ...computeSpread(calls),
    wasted_calls: calls.length,
    trigger: null,
    tool_use_ids: calls.map(({ record }) => record),
  };
}

function computeSpread(rows: readonly Activity[]): OccurrenceSpread {
  const days = [...new Set(rows.map(({ at }) => at.slice(0, 10)))].sort();
  return {
    projects: [...new Set(rows.map(({ project }) => project))].sort(),
    sessions: new Set(rows.map(({ session }) => session)).size,
    days: days.length,
    first_day: days[0] ?? null,
    last_day: days.at(-1) ?? null,
  };
}
