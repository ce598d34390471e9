const OMISSION_MARKER = ' […] ';

/** Truncates `text` to `limit` UTF-16 code units, including the ellipsis. Never splits a surrogate pair. */
export function truncateEnd(text: string, limit: number): string {
  return text.length <= limit ? text : `${slicePrefix(text, limit - 1)}…`;
}

export function truncateStart(text: string, limit: number): string {
  return text.length <= limit ? text : `…${sliceSuffix(text, limit - 1)}`;
}

export function truncateMiddle(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const halfLength = Math.floor((limit - OMISSION_MARKER.length) / 2);
  return slicePrefix(text, halfLength) + OMISSION_MARKER + sliceSuffix(text, halfLength);
}

export function collapseWhitespace(text: string): string {
  return text.replace(/\s{2,}|[^\S ]/g, ' ').trim();
}

/** Copies `substring`, because a V8 slice retains its whole parent string in memory. */
export function copyString(substring: string): string {
  return ` ${substring}`.slice(1);
}

function slicePrefix(text: string, length: number): string {
  return text.slice(0, length).replace(/[\ud800-\udbff]$/, '');
}

function sliceSuffix(text: string, length: number): string {
  return text.slice(text.length - length).replace(/^[\udc00-\udfff]/, '');
}
