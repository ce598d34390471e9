export const MAX_TRANSCRIPT_LINE_BYTES = 64 * 1024 * 1024;
export const MAX_LEARNING_CHARS = 2000;
export const MAX_EXCERPT_CHARS = 400;
export const MAX_QUOTE_CHARS = 600;
export const MAX_QUOTES_PER_LEARNING = 40;
