import { DreamError } from '../base/errors.ts';
import type { HomePaths } from '../base/paths.ts';
import { previewTrigger, type TriggerPreview } from '../operations/trigger-preview.ts';
import { describeTriggerPreview } from '../reports/trigger-preview.ts';
import { formatSingleLine } from '../text/display.ts';
import { printResult } from './command.ts';
import { type LearningFlags, parseLearningFlags } from './learning-flags.ts';

/** Describes what `--trigger` matches in the stored activity of `project`. Empty without that flag. */
export function describeTriggerMatches(home: HomePaths, project: string, flags: LearningFlags): string[] {
  const { trigger } = parseLearningFlags(flags);
  return trigger ? formatTriggerPreview(previewTrigger(home, project, trigger)) : [];
}

/** Implements `--preview`. */
export function printTriggerPreview(home: HomePaths, project: string, flags: LearningFlags): void {
  const { trigger } = parseLearningFlags(flags);
  if (!trigger) throw new DreamError('usage', 'Expected --trigger with --preview, got none.', 'Nothing was saved.');
  const preview = previewTrigger(home, project, trigger);
  if (preview.problem)
    throw new DreamError('usage', `--trigger cannot be used: ${preview.problem}`, 'Nothing was saved.');
  printResult(flags, preview, () => [...formatTriggerPreview(preview), 'Nothing was saved.']);
}

function formatTriggerPreview(preview: TriggerPreview): string[] {
  return [describeTriggerPreview(preview), ...preview.examples.map((example) => `  ${formatSingleLine(example)}`)];
}
