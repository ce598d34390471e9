import * as z from 'zod';
import { configSchema } from '../lib/domain/config.ts';
import { getConfigValue } from '../lib/config/edit.ts';
import { renderMarkdownTable } from '../lib/text/markdown.ts';

type JsonSchema = z.core.JSONSchema.BaseSchema;

/** One table for each section of the config. */
export function renderSettingsTables(): string {
  return renderSections('', z.toJSONSchema(configSchema)).join('\n\n');
}

function renderSections(keyPrefix: string, { properties = {} }: JsonSchema): string[] {
  const entries = Object.entries(properties as Record<string, JsonSchema>);
  const rows = entries
    .filter(([, schema]) => !schema.properties)
    .map(([key, { description }]) => {
      const defaultValue = JSON.stringify(getConfigValue(configSchema.parse({}), keyPrefix + key) ?? null);
      return [`\`${key}\``, `\`${defaultValue}\``, description ?? ''];
    });
  return [
    keyPrefix ? `## \`${keyPrefix.slice(0, -1)}\`` : '## Top level',
    renderMarkdownTable(['Key', 'Default', 'Meaning'], rows),
    ...entries.flatMap(([key, schema]) => (schema.properties ? renderSections(`${keyPrefix}${key}.`, schema) : [])),
  ];
}
