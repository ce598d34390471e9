import type { NormalizedCall } from './tool-call.ts';

// A header starts a line of the patch. In a script, that is after an escaped newline or an opening quote.
const PATCH_HEADER = /(?<=^|\\n|["'`])\*\*\* (Add File|Update File|Delete File|Move to): ([^\n\\]+)/gm;

/** Returns one call for each file in the text of an `apply_patch` call. */
export function parsePatch(patch: string): NormalizedCall[] {
  return [...patch.matchAll(PATCH_HEADER)].map(([, action, path = '']) => ({
    tool: action === 'Add File' ? 'Write' : 'Edit',
    input: path.trim(),
  }));
}
