import { Hono } from 'hono';
import * as z from 'zod';
import { HOOK_SETTINGS, syncHooks } from '../../install/hooks.ts';
import { getConfigRevision, getConfigValue, editConfig } from '../../config/edit.ts';
import { formatModelStatus } from '../../model/destination-summary.ts';
import { getModelStatus } from '../../model/status.ts';
import type { HomeReader } from '../reader.ts';
import { parseBody } from './request.ts';
import { SETTING_FIELDS, type SettingField, type SettingValue, valueSchema } from './setting-fields.ts';
import { addBackendSettings, assertPricedModels } from '../../operations/model-settings.ts';

const saveSchema = z.strictObject({
  revision: z.string(),
  values: z.partialRecord(z.enum(SETTING_FIELDS.map(({ key }) => key)), valueSchema),
});

export interface SettingsResponse {
  revision: string;
  /** Keyed by dotted config key. */
  values: Record<string, SettingValue>;
  fields: SettingField[];
  /** What is sent where under the saved settings, as `dream status` prints it. */
  destination: string[];
}

export function createSettingRoutes(reader: HomeReader): Hono {
  const { home } = reader.environment;
  return new Hono()
    .get('/', (httpContext) => httpContext.json(readSettings(reader)))
    .patch('/', async (httpContext) => {
      const { revision, values } = await parseBody(httpContext, saveSchema);
      // A null value resets the setting to its default.
      const edits = addBackendSettings(
        reader.openContext(),
        Object.fromEntries(Object.entries(values).map(([key, value]) => [key, value ?? undefined])),
      );
      assertPricedModels(reader.environment, edits);
      editConfig(home, edits, revision);
      if (HOOK_SETTINGS.some((key) => key in values)) syncHooks(reader.openContext());
      return httpContext.json(readSettings(reader));
    });
}

function readSettings(reader: HomeReader): SettingsResponse {
  // Read `revision` first: if the file changes before `openContext`, the next save is rejected and no edit is lost.
  const revision = getConfigRevision(reader.environment.home);
  const context = reader.openContext();
  const values = SETTING_FIELDS.map(
    ({ key }) => [key, valueSchema.parse(getConfigValue(context.config, key))] as const,
  );
  return {
    revision,
    values: Object.fromEntries(values),
    fields: SETTING_FIELDS,
    destination: formatModelStatus(getModelStatus(context)),
  };
}
