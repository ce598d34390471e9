import { truncateEnd, truncateMiddle } from '../text/truncate.ts';
import type { MatchedCall } from '../triggers/compile.ts';
import { selectWithinBudget } from './frame.ts';
import { findByKeywords, findMatches } from './match.ts';
import type { HookEventData } from '../agents/hook-event.ts';
import type { IndexedLearning, RecallIndex } from './recall-index.ts';

const MAX_PER_EVENT = 5;
const MAX_KEYWORD_MATCHES = 3;
const MAX_INPUT_CHARS = 20_000;
const START_KEY_PREFIX = 'started:';

/** A learning to deliver. `claim` is the key under which the session records this reason for delivering it. */
export interface SelectedLearning {
  learning: IndexedLearning;
  line: string;
  claim: string;
}

export interface SelectionContext {
  index: RecallIndex;
  /** The keys in the session's `DeliveredSet`. */
  deliveredKeys: ReadonlySet<string>;
  /** Whether the agent's instruction files contain `learning`. */
  isExported(learning: IndexedLearning): boolean;
  /** The reasons to refuse a call that is about to run. */
  refusals: SelectedLearning[];
  maxBytes: number;
}

/** Limits the prompt or the error of `event` to the part that is matched. */
export function truncateEvent<Event extends HookEventData>(event: Event): Event {
  if (event.kind === 'prompt') return { ...event, text: truncateEnd(event.text, MAX_INPUT_CHARS) };
  if (event.kind !== 'result') return event;
  return { ...event, call: { ...event.call, error: truncateMiddle(event.call.error ?? '', MAX_INPUT_CHARS) } };
}

export async function selectLearnings(
  event: Exclude<HookEventData, { kind: 'stop' }>,
  context: SelectionContext,
): Promise<SelectedLearning[]> {
  if (event.kind === 'start') return selectAtStart(context);
  const candidates =
    event.kind === 'prompt'
      ? await selectForPrompt(event.text, context)
      : event.kind === 'call'
        ? context.refusals
        : await selectAfterCall(event.call, event.failed, context);
  return selectWithinBudget(candidates, MAX_PER_EVENT, context.maxBytes);
}

// Context from a tool hook arrives after the tool has run, so learnings about calls are delivered at the start, within
// the budget. Phrase triggers are deferred to a matching prompt. A resumed session gets only the undelivered ones of
// the same top learnings.
function selectAtStart(context: SelectionContext): SelectedLearning[] {
  const { index, deliveredKeys, maxBytes } = context;
  const eligible = index.notes.filter((learning) => learning.trigger?.matcher.kind !== 'phrase_set');
  const unexported = eligible.filter((learning) => !context.isExported(learning));
  return selectWithinBudget(unexported, index.max_results, maxBytes)
    .filter((learning) => !deliveredKeys.has(learning.key))
    .map((learning) => createSelection(learning));
}

async function selectForPrompt(text: string, context: SelectionContext): Promise<SelectedLearning[]> {
  const learnings = listUndelivered(context);
  const triggered = await findMatches(learnings, (learning) => learning.trigger, { text }, MAX_PER_EVENT);
  const related = findByKeywords(learnings, text).slice(0, MAX_KEYWORD_MATCHES);
  return [...new Set([...listNewlyStated(learnings, context.deliveredKeys), ...triggered, ...related])].map(
    (learning) => createSelection(learning),
  );
}

/** The key that a session records at its start, so that rules which the user states later can still reach it. */
export function getStartKey({ lastStatedSeq }: RecallIndex): string {
  return `${START_KEY_PREFIX}${lastStatedSeq}`;
}

export function hasStartKey(deliveredKeys: ReadonlySet<string>): boolean {
  return deliveredKeys.values().some((key) => key.startsWith(START_KEY_PREFIX));
}

/** The `lastStatedSeq` at the session's start. Infinite if the start was not recorded. */
export function getStartSeq(deliveredKeys: ReadonlySet<string>): number {
  const startKey = deliveredKeys.values().find((key) => key.startsWith(START_KEY_PREFIX));
  return startKey ? Number(startKey.slice(START_KEY_PREFIX.length)) : Number.POSITIVE_INFINITY;
}

function listNewlyStated(learnings: readonly IndexedLearning[], deliveredKeys: ReadonlySet<string>): IndexedLearning[] {
  const startSeq = getStartSeq(deliveredKeys);
  return learnings.filter(
    ({ statedSeq = 0, trigger }) => statedSeq > startSeq && trigger?.matcher.kind !== 'phrase_set',
  );
}

// The fix for this failure is delivered even if it was delivered at session start, since that did not prevent it.
async function selectAfterCall(
  call: MatchedCall,
  failed: boolean,
  context: SelectionContext,
): Promise<SelectedLearning[]> {
  const unhinted = context.index.notes.filter((learning) => !context.deliveredKeys.has(getHintKey(learning)));
  const getMistakeMatcher = (learning: IndexedLearning): IndexedLearning['mistake'] =>
    learning.mistake ?? learning.trigger;
  const matched = await findMatches(unhinted, getMistakeMatcher, call, MAX_PER_EVENT);
  const byInputAlone = failed
    ? []
    : await findMatches(matched, getMistakeMatcher, { ...call, error: null }, MAX_PER_EVENT);
  const fixes = matched.filter((learning) => !byInputAlone.includes(learning));
  const others = listUndelivered(context).filter((learning) => !fixes.includes(learning));
  const related = await findMatches(others, (learning) => learning.trigger, call, MAX_PER_EVENT);
  return [
    ...fixes.map((learning) => createSelection(learning, getHintKey(learning))),
    ...related.map((learning) => createSelection(learning)),
  ];
}

function listUndelivered(context: SelectionContext): IndexedLearning[] {
  return context.index.notes.filter(
    (learning) => !context.deliveredKeys.has(learning.key) && !context.isExported(learning),
  );
}

function getHintKey(learning: IndexedLearning): string {
  return `hint:${learning.key}`;
}

function createSelection(learning: IndexedLearning, claim = learning.key): SelectedLearning {
  return { learning, line: learning.line, claim };
}
