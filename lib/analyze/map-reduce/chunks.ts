import { type Evidence, sortByFirstOccurrence } from '../../domain/evidence.ts';

// The JSON keys and ids that are serialized with each item.
const ITEM_OVERHEAD_CHARS = 80;

/** One project's evidence in chunks of about `maxChars`, oldest session first, each session in order. */
export function chunkEvidence(evidence: readonly Evidence[], maxChars: number): Evidence[][] {
  const sortedEvidence = sortByFirstOccurrence(evidence);
  const chunks: Evidence[][] = [];
  let remainingChars = 0;
  for (const item of [...Map.groupBy(sortedEvidence, ({ sightings }) => sightings[0]?.session).values()].flat()) {
    const itemChars = item.text.length + item.context.length + ITEM_OVERHEAD_CHARS;
    if (itemChars > remainingChars) {
      chunks.push([]);
      remainingChars = maxChars;
    }
    chunks.at(-1)?.push(item);
    remainingChars -= itemChars;
  }
  return chunks;
}

export function splitIntoSlices<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}
