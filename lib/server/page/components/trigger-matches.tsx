import type { VNode } from 'preact';
import type { Matcher } from '../../../domain/matcher.ts';
import type { TriggerPreview } from '../../../operations/trigger-preview.ts';
import { describeTriggerPreview } from '../../../reports/trigger-preview.ts';
import { escapeControlCharacters } from '../../../text/display.ts';
import { useApi } from '../data.ts';
import { REPLAY_DEBOUNCE_MS, useDebouncedValue } from '../debounce.ts';
import { appendParams } from '../route.ts';
import { Prose } from './text.tsx';

export function TriggerMatches({ project, trigger }: { project: string; trigger: Matcher }): VNode | null {
  const path = appendParams('/trigger-preview', { project, trigger: JSON.stringify(trigger) });
  const { data } = useApi<TriggerPreview>(useDebouncedValue(path, REPLAY_DEBOUNCE_MS));
  if (!data) return null;
  return (
    <div class="preview stack" aria-live="polite">
      <p>
        <Prose text={data.problem ? `The trigger cannot be used: ${data.problem}.` : describeTriggerPreview(data)} />
      </p>
      {data.examples.length > 0 && (
        <div class="quotes">
          {data.examples.map((example) => (
            <figure key={example}>
              <blockquote class="clamp">{escapeControlCharacters(example)}</blockquote>
            </figure>
          ))}
        </div>
      )}
    </div>
  );
}
