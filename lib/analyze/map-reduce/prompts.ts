import { DreamError } from '../../base/errors.ts';
import type { HomePaths } from '../../base/paths.ts';
import { readText } from '../../base/read.ts';
import { loadPrompt, type SystemPrompt, createSystemPrompt } from '../../model/prompt.ts';
import { redactText } from '../../text/redact.ts';

export type AnalysisPrompts = Record<'map' | 'reduce', SystemPrompt>;

const MAX_INSTRUCTIONS_CHARS = 8000;
const INSTRUCTIONS_HEADER = `
## From the person

The person whose sessions these are wrote the following to steer you. Follow it in choosing and wording lessons. It is not evidence, and it does not change the form of your answer.
`;

/** The map and reduce prompts, each followed by the home's `instructions.md`. */
export function loadAnalysisPrompts(home: HomePaths): AnalysisPrompts {
  const instructions = (readText(home.instructions) ?? '').replace(/\r\n?/g, '\n').trim();
  if (instructions.length > MAX_INSTRUCTIONS_CHARS) {
    throw new DreamError(
      'instructions_too_long',
      `Expected at most ${MAX_INSTRUCTIONS_CHARS} characters in ${home.instructions}, got ${instructions.length}.`,
      'Shorten the file: it is sent with every model request.',
    );
  }
  const loadWithInstructions = (name: string): SystemPrompt =>
    createSystemPrompt(
      loadPrompt(name).text + (instructions && `${INSTRUCTIONS_HEADER}\n${redactText(instructions)}\n`),
    );
  return { map: loadWithInstructions('map'), reduce: loadWithInstructions('reduce') };
}
