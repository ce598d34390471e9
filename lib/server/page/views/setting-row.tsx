import type { VNode } from 'preact';
import type { SettingField } from '../../api/setting-fields.ts';
import { Prose } from '../components/text.tsx';

/** A number remains a string during editing, so that `0.` can become `0.5`. */
export type SettingInput = string | number | boolean;

// Descriptions name the JSON literals of config.json; the form shows these labels instead.
const LITERAL_LABELS: Record<string, string> = { True: 'On', False: 'Off', Null: 'Unset' };

interface SettingRowProps {
  field: SettingField;
  value: SettingInput;
  onChange: (input: SettingInput) => void;
}

export function SettingRow(props: SettingRowProps): VNode {
  const { key, label, description } = props.field;
  return (
    <div class="setting">
      <div>
        <label for={key}>{label}</label>
        <p id={`${key}-hint`} class="muted small">
          <Prose text={formatDescription(description)} />
        </p>
      </div>
      <SettingControl {...props} />
    </div>
  );
}

function formatDescription(description: string): string {
  return description
    .replace(/\b(?:True|False|Null)\b/g, (literal) => LITERAL_LABELS[literal] ?? literal)
    .replace(/\[([^\]]+)\]\([^)]+\)/g, '$1')
    .replace(/\b(map|reduce)_model\b/g, 'the $1 model');
}

function SettingControl({ field, value, onChange }: SettingRowProps): VNode {
  const { key, type, choices } = field;
  const idProps = { id: key, 'aria-describedby': `${key}-hint` };
  if (type === 'boolean') {
    return (
      <input
        {...idProps}
        type="checkbox"
        role="switch"
        checked={value === true}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
    );
  }
  const inputProps = {
    ...idProps,
    value: String(value),
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => onChange(currentTarget.value),
  };
  if (choices) {
    return (
      <select {...inputProps}>
        {field.default === null && <option value="">unset</option>}
        {choices.map((choice) => (
          <option key={choice}>{choice}</option>
        ))}
      </select>
    );
  }
  const placeholder = String(field.default ?? 'unset');
  if (type === 'string') return <input {...inputProps} placeholder={placeholder} spellcheck={false} />;
  // Chromium drops a typed comma from an input of type `number`, which turns 0,50 into 50.
  return <input {...inputProps} inputMode={type === 'integer' ? 'numeric' : 'decimal'} placeholder={placeholder} />;
}
