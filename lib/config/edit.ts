import { join } from 'node:path';
import { applyEdits, modify } from 'jsonc-parser';
import * as z from 'zod';
import { DreamError } from '../base/errors.ts';
import { createHashId } from '../base/hash.ts';
import { validateValue } from '../base/json.ts';
import { withLock } from '../base/lock.ts';
import type { HomePaths } from '../base/paths.ts';
import { readText } from '../base/read.ts';
import { writeFileAtomic } from '../base/write.ts';
import { type Config, configSchema } from '../domain/config.ts';
import { readConfigText, parseConfigText } from './load.ts';

const sectionSchema = z.record(z.string(), z.unknown());
type ConfigSection = z.infer<typeof sectionSchema>;

/** A hash of the content of `config.json`. */
export function getConfigRevision(home: HomePaths): string {
  return createHashId(readText(home.config));
}

/**
 * Sets `values` by dotted key, removing those that are undefined, and preserves the other content and comments. Throws
 * `stale_revision` if `revision` is defined and differs from `getConfigRevision`.
 */
export function editConfig(home: HomePaths, values: ConfigSection, revision?: string): Config {
  return withLock(join(home.state, 'config.lock'), () => {
    if (revision !== undefined && revision !== getConfigRevision(home)) {
      throw new DreamError('stale_revision', 'The settings changed after you loaded them.', 'Reload, then save again.');
    }
    const { text, config } = previewConfigEdit(home, values);
    writeFileAtomic(home.config, text);
    return config;
  });
}

/** Returns the file content and the settings that `editConfig` would save. Throws if they are invalid. */
export function previewConfigEdit(home: HomePaths, values: ConfigSection): { text: string; config: Config } {
  // Throws on a syntax error before any edit is applied.
  parseConfigText(home);
  const text = Object.entries(values).reduce(
    (editedText, [key, value]) => setJsonValue(editedText, key, value),
    readConfigText(home),
  );
  const result = validateValue(parseConfigText(home, text), configSchema);
  if (!result.ok)
    throw new DreamError('bad_config', `Not saved. ${result.problem}`, '`dream config get` lists the keys.');
  return { text, config: result.value };
}

/** The value at a dotted key, or undefined. */
export function getConfigValue(config: Config, key: string): unknown {
  return key.split('.').reduce<unknown>((value, name) => new Map(Object.entries(toSection(value))).get(name), config);
}

function setJsonValue(text: string, key: string, value: unknown): string {
  try {
    return applyEdits(
      text,
      modify(text, key.split('.'), value, { formattingOptions: { insertSpaces: true, tabSize: 2 } }),
    );
  } catch (error) {
    // Removing a key from a missing section is a no-op.
    if (value === undefined) return text;
    throw new DreamError(
      'bad_config',
      `Not saved. Expected the parent of the key ${key} to be an object.`,
      '`dream config get` lists the keys.',
      { cause: error },
    );
  }
}

function toSection(value: unknown): ConfigSection {
  return sectionSchema.safeParse(value).data ?? {};
}
