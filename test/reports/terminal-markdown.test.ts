import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatSingleLine } from '../../lib/text/display.ts';
import { escapeMarkdown, escapeMarkdownProse, unescapeMarkdown } from '../../lib/text/markdown.ts';

const textArbitrary = fc.string({
  unit: fc.constantFrom(...'a1 \\`*_[]<>&#|~$!.:/-'.split(''), '&amp;', 'www'),
  maxLength: 16,
});

test.each([escapeMarkdown, escapeMarkdownProse])(
  'a terminal shows the text that was given to %o',
  async (escapeText) => {
    await fc.assert(
      fc.property(textArbitrary, (text) => {
        expect(unescapeMarkdown(escapeText(text))).toBe(formatSingleLine(text));
      }),
      { seed: 12, numRuns: 2000 },
    );
  },
);
