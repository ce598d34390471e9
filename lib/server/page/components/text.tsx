import type { ComponentChildren, VNode } from 'preact';
import type { Matcher } from '../../../domain/matcher.ts';
import { RUN_RESULT_LABELS } from '../../../domain/run-result.ts';
import { escapeControlCharacters } from '../../../text/display.ts';
import { MATCHER_KIND_LABELS } from '../labels.ts';

/** Renders untrusted `text`. Backticks are the only markup; invisible and bidirectional characters are escaped. */
export function Prose({ text }: { text: string }): VNode {
  const parts = escapeControlCharacters(text).split(/`([^`\n]+)`/);
  return <bdi class="prose">{parts.map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</bdi>;
}

/** Renders `parts` on one line, omitting falsy ones. */
export function MetadataLine({ parts }: { parts: ComponentChildren[] }): VNode {
  return (
    <span class="meta">
      {parts.filter(Boolean).map((part, index) => (
        <span key={index}>{typeof part === 'string' ? escapeControlCharacters(part) : part} </span>
      ))}
    </span>
  );
}

export function MatcherText({ matcher: { kind, value } }: { matcher: Matcher }): VNode {
  return (
    <>
      {MATCHER_KIND_LABELS[kind]}
      {[value].flat().map((pattern) => [' ', <code key={pattern}>{escapeControlCharacters(pattern)}</code>])}
    </>
  );
}

const BADGE_VARIANTS = new Map(
  Object.entries({
    good: ['on', 'enforced', 'live', 'working', 'completed', 'applied'],
    warn: [
      'missing',
      'capped',
      'warning',
      'dwelling',
      'aborted',
      'blocked',
      'deferred',
      'unsupported',
      'contradict',
      'deprecate',
    ],
    bad: ['not working', 'failed', 'interrupted'],
    accent: ['enforce', 'running', 'guarded', 'add', 'supersede', 'merge', 'verify'],
  }).flatMap(([variant, states]) => states.map((state) => [state, variant])),
);
const BADGE_LABELS = new Map(
  Object.entries({
    deprecated: 'retired',
    superseded: 'replaced',
    ...RUN_RESULT_LABELS,
    demote: 'stop enforcing',
    add: 'new learning',
    supersede: 'replace',
    verify: 'confirm',
    contradict: 'doubt',
    deprecate: 'retire',
  }),
);

export function Badge({ state }: { state: string }): VNode {
  return <span class={`badge ${BADGE_VARIANTS.get(state) ?? ''}`}>{BADGE_LABELS.get(state) ?? state}</span>;
}
