import type { VNode } from 'preact';
import type { Check } from '../../../domain/check.ts';
import type { Matcher } from '../../../domain/matcher.ts';
import { MatcherField, renderOptions } from './matcher-field.tsx';

const CHECK_KIND_LABELS: Record<Check['kind'], string> = {
  forbid: 'Forbid a call',
  require_before: 'Require something before a call',
  require_after: 'Require something after a call',
};
const EMPTY_MATCHER: Matcher = { kind: 'command_prefix', value: '' };

interface CheckFields {
  kind: Check['kind'] | '';
  call: Matcher;
  required: Matcher;
  branch: string | undefined;
}

export function CheckField({
  check,
  onChange,
}: {
  check: Check | null;
  onChange: (check: Check | null) => void;
}): VNode {
  const fields: CheckFields = { kind: '', call: EMPTY_MATCHER, required: EMPTY_MATCHER, branch: undefined, ...check };
  const updateCheck = (changes: Partial<CheckFields>): void => onChange(createCheck({ ...fields, ...changes }));
  return (
    <>
      <div class="pair">
        <label class="field">
          Check
          <select
            value={fields.kind}
            onChange={(event) => updateCheck({ kind: event.currentTarget.value as Check['kind'] })}
          >
            {renderOptions({ '': 'None', ...CHECK_KIND_LABELS })}
          </select>
        </label>
        {check && (
          <>
            <label class="field">
              Only on branch
              <input
                placeholder="any branch"
                spellcheck={false}
                value={fields.branch ?? ''}
                onInput={(event) => updateCheck({ branch: event.currentTarget.value.trim() })}
              />
            </label>
            <MatcherField
              label="Call"
              hint="A command, or a change to a file."
              isRequired
              matcher={fields.call}
              onChange={(call) => call && updateCheck({ call })}
            />
          </>
        )}
        {check && check.kind !== 'forbid' && (
          <MatcherField
            label="Required"
            hint="What the agent must also do."
            isRequired
            matcher={fields.required}
            onChange={(required) => required && updateCheck({ required })}
          />
        )}
      </div>
      {check && (
        <p class="muted small">
          A check that you write or change is enforced at once, unless Enforce checks is off in Settings.
        </p>
      )}
    </>
  );
}

function createCheck({ kind, call, required, branch }: CheckFields): Check | null {
  if (kind === '') return null;
  const commonFields = { call, ...(branch && { branch }) };
  return kind === 'forbid' ? { kind, ...commonFields } : { kind, required, ...commonFields };
}
