import { formatCount, formatInteger } from '../text/display.ts';

export function describeTriggerPreview({
  row_count,
  match_count,
}: Record<'row_count' | 'match_count', number>): string {
  if (row_count === 0) return 'The project has no past calls or prompts to try the trigger on.';
  return `The trigger matches ${formatInteger(match_count)} of ${formatCount(row_count, 'past call or prompt', 'past calls and prompts')}.`;
}
