// OpenCode stores a slash command's expanded template as if the user had typed it. The plugin marks such prompts.
// In a session without the plugin, only a comparison with the templates identifies them.
import { join } from 'node:path';
import glob from 'fast-glob';
import { parse } from 'jsonc-parser';
import { listAncestors } from '../../projects/repository.ts';
import { readInstructionFile } from '../instruction-file.ts';
import { asFields, asText } from '../transcripts/fields.ts';
import { listConfigPaths } from './directories.ts';

const BUILT_IN_TEMPLATE =
  /^(?:Create or update `AGENTS\.md` for this repository\.|Please analyze this codebase and create an AGENTS\.md)|^Base directory for this skill: /m;
const FRONT_MATTER = /^\s*---[ \t]*\n[^]*?\n---[ \t]*\n/;
const PLACEHOLDER = /\$ARGUMENTS|\$\d+|!`[^`]+`/;
// A template with less literal text can match a typed prompt by coincidence.
const MIN_LITERAL_CHARS = 12;

/** The literal text between the placeholders of a template. */
type TemplateSegments = string[];

const templatesByDirectory = new Map<string, TemplateSegments[]>();

/** Whether `prompt` is an expanded command that is built in, or defined in `configDirectory` or for `cwd`. */
export function isExpandedCommand(prompt: string, cwd: string, configDirectory: string): boolean {
  const text = prompt.replaceAll('\r\n', '\n');
  if (BUILT_IN_TEMPLATE.test(text)) return true;
  const projectDirectories = listAncestors(cwd).flatMap((directory) => [directory, join(directory, '.opencode')]);
  return [configDirectory, ...projectDirectories].some((directory) =>
    templatesByDirectory
      .getOrInsertComputed(directory, () =>
        readTemplates(directory, directory === configDirectory || directory.endsWith('/.opencode')),
      )
      .some((segments) => matchesTemplate(text, segments)),
  );
}

function readTemplates(directory: string, hasCommandFiles: boolean): TemplateSegments[] {
  const commandPaths = hasCommandFiles
    ? glob.sync('{command,commands}/**/*.md', { cwd: directory, absolute: true, deep: 5, suppressErrors: true })
    : [];
  const configuredTemplates = listConfigPaths(directory).flatMap((path) =>
    Object.values(asFields(asFields(parse(readInstructionFile(path))).command)).map((command) =>
      asText(asFields(command).template),
    ),
  );
  return [...commandPaths.map(readInstructionFile), ...configuredTemplates]
    .map((template) =>
      template
        .replaceAll('\r\n', '\n')
        .replace(FRONT_MATTER, '')
        .split(PLACEHOLDER)
        .map((segment) => segment.trim()),
    )
    .filter((segments) => segments.join('').length >= MIN_LITERAL_CHARS);
}

function matchesTemplate(text: string, segments: TemplateSegments): boolean {
  let position = 0;
  return (
    text.startsWith(segments[0] ?? '') &&
    segments.every((segment) => {
      const index = text.indexOf(segment, position);
      position = index + segment.length;
      return index >= 0;
    })
  );
}
