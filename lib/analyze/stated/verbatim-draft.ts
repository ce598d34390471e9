import type { Evidence } from '../../domain/evidence.ts';
import type { Draft } from '../../domain/proposal.ts';

type VerbatimFields = Pick<Draft, 'producer' | 'project' | 'evidence' | 'confidence' | 'justification'> & {
  content: string;
};

export function isTypedTurn({ kind, own_words }: Evidence): boolean {
  return kind === 'human_turn' && own_words;
}

/** Creates an add whose `content` is the user's text. It has no trigger, so it applies to every task. */
export function createVerbatimDraft({ content, ...fields }: VerbatimFields): Draft {
  const lesson = { type: 'preference', content, category: null, trigger: null, mistake: null } as const;
  return { kind: 'add', targets: [], lesson, model: null, prompt_hash: null, ...fields };
}
