// Usage: npm run bench -- [CORPUS] [--only SECTION]...
// CORPUS has the layout of ~/.claude/projects. It replaces the generated input of `transcripts` and `cold-mine`.
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { OPTIONAL_SECTIONS, SECTIONS } from './sections.ts';
import type { TargetResult } from './targets.ts';

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: { only: { type: 'string', multiple: true } },
});
const corpusDirectory = positionals[0] && resolve(positionals[0]);
const allSections = { ...SECTIONS, ...OPTIONAL_SECTIONS };
const sectionNames = Object.keys(allSections);
const selectedNames = values.only ?? Object.keys(SECTIONS);
const unknownName = selectedNames.find((name) => !sectionNames.includes(name));
if (unknownName !== undefined)
  throw new Error(`Expected --only to be one of ${sectionNames.join(', ')}, got "${unknownName}".`);

const results: (TargetResult & { section: string })[] = [];
for (const [section, runSection] of Object.entries(allSections)) {
  if (!selectedNames.includes(section)) continue;
  console.log(`\n# ${section}`);
  const startMs = performance.now();
  for (const result of await runSection(corpusDirectory)) results.push({ section, ...result });
  console.log(`The section took ${Math.round((performance.now() - startMs) / 1000)} s.`);
}
if (results.length > 0) {
  console.log('\n# Targets');
  console.table(results);
}
