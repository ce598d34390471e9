import { type ParseError, parse, printParseErrorCode, visit } from 'jsonc-parser';
import type { Environment } from '../base/environment.ts';
import { DreamError } from '../base/errors.ts';
import { validateValue } from '../base/json.ts';
import type { HomePaths } from '../base/paths.ts';
import { readStrictText } from '../base/read.ts';
import { type Config, configSchema } from '../domain/config.ts';
import type { Context } from '../domain/context.ts';

export function openContext(environment: Environment): Context {
  return { ...environment, config: loadConfig(environment.home) };
}

export function loadConfig(home: HomePaths): Config {
  const result = validateValue(parseConfigText(home), configSchema);
  if (!result.ok) throw createConfigError(home, result.problem);
  return result.value;
}

export function readConfigText(home: HomePaths): string {
  return readStrictText(home.config) ?? '{}\n';
}

/** Parses `text` without applying defaults. Users edit the file, so comments and trailing commas are allowed. */
export function parseConfigText(home: HomePaths, text: string = readConfigText(home)): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true });
  const [firstError] = errors;
  if (!firstError) {
    assertUniqueKeys(home, text);
    return value;
  }
  const line = text.slice(0, firstError.offset).split('\n').length;
  throw createConfigError(home, `line ${line} is not valid JSON (${printParseErrorCode(firstError.error)})`);
}

// A parser keeps the last value of a duplicate key, and would silently discard the first, such as an exclusion.
function assertUniqueKeys(home: HomePaths, text: string): void {
  const lineByPath = new Map<string, number>();
  visit(text, {
    onObjectProperty(key, _offset, _length, lineIndex, _column, getParentPath) {
      const path = [...getParentPath(), key];
      const firstLine = lineByPath.get(JSON.stringify(path));
      if (firstLine !== undefined) {
        throw new DreamError(
          'bad_config',
          `${home.config}: the key ${path.join('.')} is written twice, on lines ${firstLine} and ${lineIndex + 1}`,
          'Edit the file, and merge the two values into one.',
        );
      }
      lineByPath.set(JSON.stringify(path), lineIndex + 1);
    },
  });
}

function createConfigError(home: HomePaths, problem: string): DreamError {
  return new DreamError(
    'bad_config',
    `${home.config}: ${problem}`,
    'Correct the file, or run `dream config set <key> <value>` or `dream config unset <key>`.',
  );
}
