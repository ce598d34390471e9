import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { RECORD_PREFIX } from '../../lib/agents/claude/fast-path.ts';
import { ImageDataStripper } from '../../lib/agents/transcripts/images.ts';
import { LineSplitter } from '../../lib/agents/transcripts/lines.ts';
import { parseLine } from '../../lib/agents/transcripts/records.ts';

const IMAGE_DATA = 'QUJD'.repeat(500);
const IMAGE_BUILDERS = [
  (data) => ({ source: { type: 'base64', media_type: 'image/png', data } }),
  (data) => ({ source: { type: 'base64', data } }),
  (data) => ({ file: { base64: data } }),
  (data) => ({ image_url: data }),
];

function splitLines(content, chunkSizes, imageStripper) {
  const lines = [];
  const splitter = new LineSplitter((line) => lines.push(line), imageStripper);
  const bytes = Buffer.from(content);
  for (let start = 0, chunkIndex = 0; start < bytes.length; start += chunkSizes[chunkIndex++ % chunkSizes.length]) {
    splitter.push(bytes.subarray(start, start + chunkSizes[chunkIndex % chunkSizes.length]));
  }
  return lines;
}

/** Parses `lines` and serializes the result, with each `image` member replaced by null. */
function serializeWithoutImages(lines) {
  const parsed = lines.map((line) => parseLine(line, RECORD_PREFIX));
  return JSON.stringify(parsed, (key, value) => (key === 'image' ? null : value));
}

test.each(IMAGE_BUILDERS)('image data that spans chunks is stripped: %#', (createImage) => {
  const [line] = splitLines(
    `${JSON.stringify({ image: createImage(IMAGE_DATA), text: 'like this' })}\n`,
    [200],
    new ImageDataStripper(),
  );
  expect(line.length).toBeLessThan(200);
  expect(JSON.parse(line).text).toBe('like this');
});

test('a record after one that is truncated inside an image is recovered, for any chunk size', () => {
  const truncatedRecord = JSON.stringify({ parentUuid: null, image: IMAGE_BUILDERS[0](IMAGE_DATA) }).slice(0, 400);
  for (let chunkSize = 100; chunkSize < 420; chunkSize++) {
    const [line] = splitLines(`${truncatedRecord}{"parentUuid":"complete"}\n`, [chunkSize], new ImageDataStripper());
    expect(parseLine(line, RECORD_PREFIX)).toEqual({ records: [{ parentUuid: 'complete' }], isCorrupt: true });
  }
});

test('an escape sequence in image data is preserved, for any chunk size', () => {
  const json = JSON.stringify({ image: IMAGE_BUILDERS[3](`${'QUJD'.repeat(30)}\n${IMAGE_DATA}`), text: 'like this' });
  for (let chunkSize = 20; chunkSize < 200; chunkSize++) {
    expect(JSON.parse(splitLines(`${json}\n`, [chunkSize], new ImageDataStripper())[0]).text).toBe('like this');
  }
});

test('only image data changes, for any chunk sizes and record truncation', async () => {
  const fragment = fc.constantFrom('QUJD'.repeat(30), '"', '\\', '\n', 'é', '{', '"image_url":"');
  const text = fc.array(fragment, { maxLength: 6 }).map((fragments) => fragments.join(''));
  const block = fc.oneof(
    fc.tuple(fc.constantFrom(...IMAGE_BUILDERS), text).map(([createImage, data]) => ({ image: createImage(data) })),
    fc.record({ text, data: text, base64: text }),
  );
  const record = fc.array(block, { maxLength: 4 }).map((blocks) => JSON.stringify({ parentUuid: null, blocks }));
  const line = fc.tuple(record, fc.option(fc.nat(400), { freq: 2 }), fc.constantFrom('\n', '\n', ''));
  const chunkSizes = fc.array(fc.integer({ min: 1, max: 150 }), { minLength: 1, maxLength: 5 });
  const property = fc.property(fc.array(line, { maxLength: 4 }), chunkSizes, (lines, chunkSizes) => {
    const content = `${lines.map(([json, truncatedLength, terminator]) => json.slice(0, truncatedLength ?? undefined) + terminator).join('')}\n`;
    const strippedLines = splitLines(content, chunkSizes, new ImageDataStripper());
    expect(serializeWithoutImages(strippedLines)).toBe(serializeWithoutImages(splitLines(content, chunkSizes, null)));
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});
