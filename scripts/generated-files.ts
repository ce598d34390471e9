import { getPackagePath } from '../lib/base/package-root.ts';
import { readText } from '../lib/base/read.ts';
import { renderCommandReference } from './command-reference.ts';
import { renderJsonSchemas } from './json-schemas.ts';
import { renderSettingsTables } from './settings-table.ts';

const GENERATED_SECTION_MARKER = '<!-- `npm run generate` writes the rest of this page. -->';

/** Returns each file's content, keyed by its path relative to the package root. */
export async function renderGeneratedFiles(): Promise<Map<string, string>> {
  return new Map([
    ...renderJsonSchemas(),
    replaceGeneratedSection('docs/configuration.md', renderSettingsTables()),
    replaceGeneratedSection('docs/commands.md', await renderCommandReference()),
  ]);
}

function replaceGeneratedSection(path: string, section: string): [string, string] {
  const [preamble] = (readText(getPackagePath(path)) ?? '').split(GENERATED_SECTION_MARKER);
  return [path, `${preamble}${GENERATED_SECTION_MARKER}\n\n${section}\n`];
}
