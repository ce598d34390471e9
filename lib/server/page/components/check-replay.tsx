import type { VNode } from 'preact';
import type { Check } from '../../../domain/check.ts';
import type { CheckPreview as Preview } from '../../../operations/check-preview.ts';
import { describeCheck } from '../../../triggers/checks/describe.ts';
import { useApi } from '../data.ts';
import { REPLAY_DEBOUNCE_MS, useDebouncedValue } from '../debounce.ts';
import { appendParams } from '../route.ts';
import { CallExamples } from './call-examples.tsx';
import { AsyncContent } from './states.tsx';
import { Prose } from './text.tsx';

const VISIBLE_EXAMPLE_COUNT = 3;

/** The meaning of a `check` that is being edited, and its replay. Renders nothing while a pattern is empty. */
export function CheckPreview({ project, check }: { project: string; check: Check }): VNode | null {
  const matchers = check.kind === 'forbid' ? [check.call] : [check.call, check.required];
  if (matchers.some(({ value }) => value.length === 0)) return null;
  return (
    <div class="preview stack" aria-live="polite">
      <strong>
        <Prose text={describeCheck(check)} />
      </strong>
      <CheckReplay project={project} check={check} />
    </div>
  );
}

function CheckReplay({ project, check }: { project: string; check: Check }): VNode {
  const path = appendParams('/check-preview', { project, check: JSON.stringify(check) });
  return (
    <AsyncContent loadState={useApi<Preview>(useDebouncedValue(path, REPLAY_DEBOUNCE_MS))}>
      {(preview) => <ReplayResult preview={preview} />}
    </AsyncContent>
  );
}

export function ReplayResult({ preview: { description, summary } }: { preview: Preview }): VNode {
  return (
    <div class="stack">
      <p>
        <Prose text={description} />
      </p>
      {summary && summary.examples.length > 0 && (
        <CallExamples examples={summary.examples.slice(0, VISIBLE_EXAMPLE_COUNT)} />
      )}
    </div>
  );
}
