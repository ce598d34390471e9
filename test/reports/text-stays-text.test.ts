import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as fc from 'fast-check';
import { marked } from 'marked';
import { expect, test } from 'vitest';
import { appendJsonl } from '../../lib/base/jsonl.ts';
import { composeDigest } from '../../lib/reports/digest-file.ts';
import { escapeMarkdownProse, escapeMarkdown } from '../../lib/text/markdown.ts';
import { createContent, createQuote } from '../support/builders.ts';
import { createIntegrationSandbox } from '../support/integration.ts';
import { MONDAY, writeFile } from '../support/sandbox.ts';
import { createClaudeSession } from '../support/transcripts.ts';

const HOSTILE_TEXT =
  'x\n# Forged\n<script>alert(1)</script> ![i](http://e.test/i.png) `<b>` | cell \u001b[2J\u001b]0;t\u0007\u009b\u202e ```';
const listHtmlTags = (markdown) => new Set([...marked.parse(markdown).matchAll(/<(\w+)/g)].map((match) => match[1]));

test('escaped text produces no markup', async () => {
  const markupTokens = [
    '`',
    '``',
    '*',
    '_',
    '[a](b)',
    '<i>',
    '|',
    '\\',
    '~~',
    '# ',
    '\n',
    ' ',
    'a',
    '!',
    'http://e.test',
    'www.e.test',
    '&amp;',
    '1. ',
    '- ',
    '> ',
  ];
  const textArbitrary = fc.array(fc.constantFrom(...markupTokens), { minLength: 1 }).map((parts) => parts.join(''));
  await fc.assert(
    fc.property(textArbitrary, (text) => {
      expect([...listHtmlTags(`${escapeMarkdown(text)} end`)]).toEqual(['p']);
      expect([...listHtmlTags(`${escapeMarkdownProse(text)} end`)].filter((tag) => tag !== 'code')).toEqual(['p']);
    }),
    { seed: 6, numRuns: 2000 },
  );
});

test('Markdown, HTML and terminal control sequences are escaped in every report and listing', async () => {
  const sandbox = createIntegrationSandbox({ dwell_hours: 0 });
  const createHostileDraft = (index, fields) => ({
    lesson: createContent(`${index} ${HOSTILE_TEXT}`),
    evidence: [createQuote(`s${index}${HOSTILE_TEXT}`, { text: HOSTILE_TEXT })],
    justification: HOSTILE_TEXT,
    ...fields,
  });
  await sandbox.integrateDrafts(
    createHostileDraft(1),
    createHostileDraft(2, { confidence: 1 }),
    createHostileDraft(3, { project: HOSTILE_TEXT }),
  );
  sandbox.saveDrafts(createHostileDraft(4));
  const { id } = sandbox.getStore().listHeads()[0];
  appendJsonl(join(sandbox.home.injectionLog, '2027-01-04.jsonl'), [
    { at: MONDAY, session: 's', project: 'shop', event: 'SessionStart', learnings: [id] },
  ]);
  writeFile(
    join(dirname(createClaudeSession().user('Hello there.').save(sandbox)), 'memory', 'note.md'),
    `Remember the giraffes, all year round, in any weather, near every quiet river ${HOSTILE_TEXT.slice(0, 40)}`,
  );
  await sandbox.runStep('mine');
  await sandbox.runStep('reconcile');

  const reports = [
    await composeDigest(sandbox.context(), '2027-01-04'),
    (await sandbox.dream('scorecard')).stdout,
    readFileSync(join(sandbox.home.digests, '2027-01-04.reconcile.md'), 'utf8'),
  ];
  for (const report of reports) {
    expect(marked.parse(report)).toContain('&lt;script&gt;');
    expect(
      [...listHtmlTags(report)].filter((tag) => !['h1', 'h2', 'p', 'ul', 'li', 'strong', 'code'].includes(tag)),
    ).toEqual([]);
  }
  const commands = [
    ['list'],
    ['search', 'Forged'],
    ['show', id],
    ['why', id],
    ['history'],
    ['review'],
    ['proposals', '--all'],
    ['close-backlog', '--older-than', '0'],
  ];
  const listings = await Promise.all(commands.map(async (args) => (await sandbox.dream(...args)).stdout));
  for (const output of [...reports, ...listings]) {
    expect(output).toContain('Forged');
    expect(output).not.toMatch(/(?!\n)[\p{Cc}\u202e]|^# Forged/mu);
  }
});
