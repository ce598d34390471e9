import { asText, type JsonFields } from './transcripts/fields.ts';

/** A tool call in the form that triggers are both learned from and matched against. */
export interface NormalizedCall {
  tool: string;
  input: string;
}

/** The arguments that can contain a call's command, path, pattern or URL, in order of precedence. */
export const INPUT_KEYS = [
  'command',
  'file_path',
  'notebook_path',
  'pattern',
  'url',
  'query',
  'path',
  'skill',
  'description',
];

/** Normalizes a call whose `tool` already has its common name. */
export function normalizeCall(tool: string, args: JsonFields): NormalizedCall {
  const input = INPUT_KEYS.map((key) => args[key]).find((value) => value !== undefined && value !== null);
  return { tool, input: asText(input) };
}
