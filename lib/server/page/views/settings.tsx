import type { VNode } from 'preact';
import { signal } from '@preact/signals';
import { DreamError, toErrorDetails } from '../../../base/errors.ts';
import { formatCount } from '../../../text/display.ts';
import type { SettingField, SettingValue } from '../../api/setting-fields.ts';
import type { SettingsResponse } from '../../api/settings.ts';
import { performAction } from '../actions.ts';
import { sendRequest } from '../client.ts';
import { useApi } from '../data.ts';
import { Card, Heading } from '../components/layout.tsx';
import { AsyncContent, ProblemMessage } from '../components/states.tsx';
import { Prose } from '../components/text.tsx';
import { SettingRow, type SettingInput } from './setting-row.tsx';

const STALE_REVISION_ERROR = {
  code: 'stale_revision',
  message: 'Not saved: the settings changed after you began to edit.',
  fix: 'Load the new ones. Your edits stay in the form, to be checked and saved again.',
};

/** Unsaved `edits`, and the `base` settings that they apply to. */
interface SettingsDraft {
  base: SettingsResponse;
  edits: Record<string, SettingInput>;
  isStale: boolean;
}

// Module state, so that unsaved edits persist while another view is shown.
const settingsDraft = signal<SettingsDraft | null>(null);
addEventListener('beforeunload', (event) => {
  if (settingsDraft.value) event.preventDefault();
});

function setDraft(draft: SettingsDraft | null): void {
  settingsDraft.value = draft;
}

export function SettingsView(): VNode {
  return (
    <>
      <Heading title="Settings" text="The main ones. An empty field takes its default." />
      <AsyncContent loadState={useApi<SettingsResponse>('/settings')}>
        {(settings) => <SettingsForm latest={settings} />}
      </AsyncContent>
      <p class="muted small">
        <code>dream config get</code> lists every setting, and <code>dream setup</code> stores keys and server URLs.
      </p>
    </>
  );
}

function SettingsForm({ latest }: { latest: SettingsResponse }): VNode {
  const draft = settingsDraft.value;
  const { base, edits, isStale } = draft ?? { base: latest, edits: {}, isStale: false };
  const changedFields = base.fields.filter(({ key }) => key in edits);
  const selectedBackend = edits.model_backend ?? base.values.model_backend;
  const visibleFields = base.fields.filter(
    ({ key, backend }) => !backend || backend === selectedBackend || key in edits,
  );

  const saveSettings = async (): Promise<void> => {
    const values = Object.fromEntries(
      changedFields.map((field) => [field.key, parseSettingInput(field, edits[field.key])]),
    );
    try {
      await sendRequest('PATCH', '/settings', { revision: base.revision, values });
      setDraft(null);
    } catch (error) {
      const { code, message } = toErrorDetails(error);
      if (code === STALE_REVISION_ERROR.code) setDraft({ base, edits, isStale: true });
      const labeledMessage = replaceKeysWithLabels(message, base.fields);
      throw labeledMessage === message ? error : new DreamError(code, labeledMessage, 'Correct it, and save again.');
    }
  };
  return (
    <form
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        if (changedFields.length > 0)
          void performAction({
            perform: saveSettings,
            successMessage: 'Settings saved.',
            handledErrorCode: STALE_REVISION_ERROR.code,
          });
      }}
    >
      {[...Map.groupBy(visibleFields, ({ group }) => group)].map(([group, fields]) => (
        <Card key={group} title={group}>
          {group === 'Models' && (
            <p class="muted small">
              <Prose text={`As saved: ${latest.destination.join('; ').replace(/\.?$/, '.')}`} />
            </p>
          )}
          <div class="rows">
            {fields.map((field) => (
              <SettingRow
                key={field.key}
                field={field}
                value={edits[field.key] ?? base.values[field.key] ?? ''}
                onChange={(input) => setDraft({ base, isStale, edits: { ...edits, [field.key]: input } })}
              />
            ))}
          </div>
        </Card>
      ))}
      {draft && (
        <div class="card savebar">
          {isStale ? (
            <ProblemMessage problem={STALE_REVISION_ERROR}>
              <button type="button" onClick={() => setDraft({ base: latest, edits, isStale: false })}>
                Load the new settings
              </button>
            </ProblemMessage>
          ) : (
            <div class="buttons">
              <span>{formatCount(changedFields.length, 'unsaved change')}</span>
              <button type="button" onClick={() => setDraft(null)}>
                Discard
              </button>
              <button type="submit" class="primary">
                Save
              </button>
            </div>
          )}
        </div>
      )}
    </form>
  );
}

/** A validation error names each invalid setting as `<dotted key>:`. */
function replaceKeysWithLabels(message: string, fields: SettingField[]): string {
  return message.replace(/[\w.]+(?=:)/g, (word) => fields.find(({ key }) => key === word)?.label ?? word);
}

function parseSettingInput({ type, label }: SettingField, input: SettingInput | undefined): SettingValue {
  if (typeof input !== 'string') return input ?? null;
  if (input.trim() === '') return null;
  if (type === 'string') return input.trim();
  // A comma before three digits may be a thousands separator, so it is not read as a decimal point.
  const value = Number(input.trim().replace(/,(?=\d{1,2}$)/, '.'));
  if (Number.isFinite(value)) return value;
  throw new DreamError(
    'bad_config',
    `Not saved. Expected “${label}” to be a number, got “${input}”.`,
    'Write it like 0.5 or 1000, with no thousands separator.',
  );
}
