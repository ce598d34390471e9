import { on } from 'node:events';
import { createInterface } from 'node:readline';
import { DreamError } from '../../base/errors.ts';
import type { ConsolidationProposalView } from '../../domain/consolidation.ts';
import { formatProposalDiff } from '../../reports/consolidation.ts';

type PromptAnswer = 'y' | 'n' | 's' | 'quit';

const ESCAPE = '\u001b';
const CONTROL_C = '\u0003';
const CONTROL_D = '\u0004';
const PROMPT_TEXT = 'Apply? y = yes, n = no, and never again, s = skip the rest, Esc = quit and apply nothing: ';
const ANSWERS_BY_INPUT = new Map<string, PromptAnswer>([
  ['y', 'y'],
  ['yes', 'y'],
  ['n', 'n'],
  ['no', 'n'],
  ['s', 's'],
  ['skip', 's'],
  ['q', 'quit'],
  [ESCAPE, 'quit'],
  [CONTROL_D, 'quit'],
]);

/** Prompts for each of `proposals` on stderr. Returns null if the user quits. */
export async function promptForDecisions(
  proposals: readonly ConsolidationProposalView[],
): Promise<{ apply: string[]; reject: string[] } | null> {
  const selection = { apply: [] as string[], reject: [] as string[] };
  const answers = process.stdin.isTTY ? readKeyAnswers() : readLineAnswers();
  try {
    for (const [index, proposal] of proposals.entries()) {
      process.stderr.write(
        `\n(${index + 1}/${proposals.length}) ${formatProposalDiff(proposal).join('\n')}\n${PROMPT_TEXT}`,
      );
      const { value: answer = 'quit' } = await answers.next();
      process.stderr.write(`${answer}\n`);
      if (answer === 'quit') return null;
      if (answer === 's') break;
      selection[answer === 'y' ? 'apply' : 'reject'].push(proposal.id);
    }
    return selection;
  } finally {
    await answers.return(undefined);
  }
}

async function* readKeyAnswers(): AsyncGenerator<PromptAnswer, undefined> {
  process.stdin.setRawMode(true).setEncoding('utf8');
  try {
    let previousKey = '';
    for await (const [chunk] of on(process.stdin, 'data', { close: ['end'] }) as AsyncIterable<[string]>) {
      // Ignores escape sequences, such as those of arrow keys, which also start with Esc.
      if (chunk.startsWith(`${ESCAPE}[`) || chunk.startsWith(`${ESCAPE}O`)) continue;
      for (const key of chunk.toLowerCase()) {
        if (key === CONTROL_C) process.exitCode = 130;
        // The final `s` of a typed "yes" does not mean "skip".
        const answer = key === CONTROL_C ? 'quit' : previousKey + key === 'es' ? undefined : ANSWERS_BY_INPUT.get(key);
        previousKey = key;
        if (answer) yield answer;
      }
    }
  } finally {
    process.stdin.setRawMode(false).pause();
  }
}

async function* readLineAnswers(): AsyncGenerator<PromptAnswer, undefined> {
  try {
    for await (const line of createInterface({ input: process.stdin })) {
      const input = line.trim().toLowerCase();
      if (input === '') continue;
      const answer = ANSWERS_BY_INPUT.get(input);
      if (!answer) throw createNoAnswerError(`Expected y, n, s or q on stdin, got "${line}".`);
      yield answer;
    }
    throw createNoAnswerError('The input ended before the last question.');
  } finally {
    process.stdin.destroy();
  }
}

function createNoAnswerError(cause: string): DreamError {
  process.stderr.write('\n');
  return new DreamError(
    'no_answer',
    `Nothing was applied. ${cause}`,
    'Answer y, n or s on each line, or use --proposal-ids.',
  );
}
