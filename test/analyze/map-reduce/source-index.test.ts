import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { SourceIndex } from '../../../lib/analyze/map-reduce/source-index.ts';
import { indexTexts } from '../../../lib/text/similarity.ts';

const text = fc
  .subarray(['deploy', 'cache', 'branch', 'lint', 'schema'], { minLength: 1 })
  .map((words) => words.join(' '));
const sourceList = fc.uniqueArray(fc.record({ id: fc.constantFrom('a', 'b', 'c', 'd'), content: text }), {
  selector: ({ id }) => id,
});
const sortById = (matches) => matches.toSorted((left, right) => left.item.id.localeCompare(right.item.id));

it('scores the current sources like a new index, after any additions, edits and removals', async () => {
  const property = fc.property(fc.array(sourceList, { minLength: 2 }), text, (sourceLists, query) => {
    const index = new SourceIndex();
    for (const sources of sourceLists) {
      index.setSources(sources);
      const expected = indexTexts(sources, ({ content }) => content)
        .findNearest(query, 10)
        .filter(({ score }) => score >= 0.6);
      expect(sortById(index.findNearest(query, 10, 0.6))).toEqual(sortById(expected));
    }
  });
  await fc.assert(property, { seed: 1 });
});
