/** Makes texts equal that differ only in case, whitespace or Unicode normal form. */
export function normalizeContent(content: string): string {
  return content.normalize('NFC').toLowerCase().replaceAll(/\s+/g, ' ').trim();
}
