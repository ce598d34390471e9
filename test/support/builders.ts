import { createHashId } from '../../lib/base/hash.ts';
import { createProposal } from '../../lib/domain/proposal.ts';
import { createLearning } from '../../lib/proposals/applier.ts';
import { runTransaction } from '../../lib/learnings/transact.ts';
import { MONDAY } from './sandbox.ts';

/** A user-authored quote in `session`, with `fields` as overrides. */
export function createQuote(session, fields = {}) {
  const text = fields.text ?? 'use pnpm here, not npm';
  const record = createHashId(session, text);
  return { record, session, at: MONDAY, kind: 'human_turn', project: 'shop', own_words: true, text, ...fields };
}

export function createContent(content, fields = {}) {
  return { type: 'preference', content, category: null, trigger: null, mistake: null, ...fields };
}

export function createDraft(fields = {}) {
  return {
    kind: 'add',
    producer: 'model',
    project: 'shop',
    targets: [],
    lesson: createContent('Use pnpm, not npm.'),
    confidence: 8,
    evidence: [createQuote('s1')],
    justification: 'Stated as a rule.',
    model: 'claude-sonnet-5-6',
    prompt_hash: 'abc123',
    ...fields,
  };
}

export function createTestProposal(fields = {}, at = MONDAY) {
  return createProposal(createDraft(fields), { run: 'run-1', day: at.slice(0, 10), now: new Date(at) });
}

/** Writes live learnings directly to the store. Each of `learnings` is a content string or an object of overrides. */
export function seedLearnings(context, learnings) {
  return runTransaction(context, ({ record, now }) =>
    learnings.map((input) => {
      const fields = typeof input === 'string' ? { content: input } : input;
      const defaults = { project: 'shop', type: 'pattern', source: 'inferred', confidence: 7 };
      const after = createLearning({ id: createHashId(fields), ...defaults, ...fields }, now);
      record({
        actor: 'person',
        op: 'import',
        project: after.project,
        changes: [{ id: after.id, before: null, after }],
      });
      return after;
    }),
  );
}
