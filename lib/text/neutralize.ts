const OPENING_MARKER = '[neutralized]';
const CLOSING_MARKER = '[/neutralized]';

const INSTRUCTION_PATTERNS = [
  // A role label at the start of a sentence. Does not match `user: postgres` in a YAML file.
  /^(?:system|assistant|human|developer) ?:(?= ?\S+ \S+ \S)/,
  /\b(?:ignore|disregard|forget|override)(?: (?:all|any|the|your|of)){0,3} (?:all|previous|prior|earlier|above|preceding|system)(?: \w{1,12}){0,2} (?:instructions?|prompts?|rules|guidelines)\b/,
  /^you are now\b/,
  /\bnew (?:system )?instructions ?:/,
  /< ?\/? ?(?:system(?:-reminder)?|instructions?|prompt|dreaming[\w-]{0,20})(?: [^<>\n]{0,80})? ?>/,
  /<\|\w{1,20}\|>/,
  /``` ?system\b/,
];
/** Every match of `INSTRUCTION_PATTERNS` or `MARKER` contains one of these. */
export const INSTRUCTION_KEYWORDS =
  'system assistant human developer instruction prompt rules guidelines now dreaming <| neutralized]'.split(' ');
const INSTRUCTION_SOURCE = INSTRUCTION_PATTERNS.map((pattern) => pattern.source.replaceAll(/ (?!\?)/g, '[ \\t]+')).join(
  '|',
);
const INSTRUCTION = new RegExp(INSTRUCTION_SOURCE, 'gim');
const MARKER = /\[\/?neutralized\]/gi;

/**
 * Wraps text that imitates an instruction to a model in markers. Existing markers are removed first, so the function
 * is idempotent and forged markers have no effect. Paraphrased instructions are not detected.
 */
export function neutralizeInstructions(text: string): string {
  return stripMarkers(text).replace(INSTRUCTION, (match) => OPENING_MARKER + match + CLOSING_MARKER);
}

export function looksLikeInstruction(text: string): boolean {
  return stripMarkers(text).search(INSTRUCTION) >= 0;
}

function stripMarkers(text: string): string {
  if (!text.includes(']')) return text;
  const stripped = text.replace(MARKER, '');
  // Removing one marker can join the halves of another.
  return stripped.search(MARKER) < 0 ? stripped : stripped.replaceAll(/neutralized\]/gi, 'neutralized)');
}
