import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Matcher } from '../../../domain/matcher.ts';
import { MATCHER_KIND_LABELS } from '../labels.ts';

interface MatcherFieldProps {
  label: string;
  hint: string;
  isRequired?: boolean;
  matcher: Matcher | null;
  onChange: (matcher: Matcher | null) => void;
}

export function MatcherField({ label, hint, isRequired, matcher, onChange }: MatcherFieldProps): VNode {
  const [text, setText] = useState([matcher?.value ?? ''].flat().join('\n'));
  const updateMatcher = (kind: Matcher['kind'] | '', input: string): void => {
    setText(input);
    if (kind === '') onChange(null);
    else if (kind === 'phrase_set') onChange({ kind, value: input.split('\n').flatMap((line) => line.trim() || []) });
    else onChange({ kind, value: input.replace(/\n+$/, '') });
  };
  return (
    <div class="field">
      <label class="field">
        {label}
        <select
          value={matcher?.kind ?? ''}
          onChange={(event) => updateMatcher(event.currentTarget.value as Matcher['kind'], text)}
        >
          {renderOptions({ ...(!isRequired && { '': 'None' }), ...MATCHER_KIND_LABELS })}
        </select>
      </label>
      {matcher && (
        <textarea
          class="code"
          aria-label={`${label} pattern`}
          rows={3}
          required
          value={text}
          onInput={(event) => updateMatcher(matcher.kind, event.currentTarget.value)}
        />
      )}
      <p class="muted small">
        {hint} {matcher?.kind === 'phrase_set' && 'One phrase a line.'}
      </p>
    </div>
  );
}

export function renderOptions(labels: Record<string, string>): VNode[] {
  return Object.entries(labels).map(([value, label]) => (
    <option key={value} value={value}>
      {label}
    </option>
  ));
}
