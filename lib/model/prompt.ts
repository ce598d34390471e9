import { readFileSync } from 'node:fs';
import { createHashId } from '../base/hash.ts';
import { getPackagePath } from '../base/package-root.ts';

export interface SystemPrompt {
  text: string;
  hash: string;
}

/** Reads `prompts/<name>.md`. */
export function loadPrompt(name: string): SystemPrompt {
  return createSystemPrompt(readFileSync(getPackagePath('prompts', `${name}.md`), 'utf8'));
}

export function createSystemPrompt(text: string): SystemPrompt {
  return { text, hash: createHashId(text) };
}
