import type { CallActivity } from '../domain/activity.ts';
import type { LazyText } from '../domain/event.ts';
import type { EvidenceKind, Occurrence } from '../domain/evidence.ts';
import { MAX_EXCERPT_CHARS } from '../domain/limits.ts';
import { FIX_LABEL } from '../evidence/episode-text.ts';
import { FIX_WINDOW_CALLS, findFixForCall } from '../evidence/fixes.ts';
import { truncateEnd, collapseWhitespace } from '../text/truncate.ts';
import { computeOverlap } from '../text/similarity.ts';
import { tokenizeText } from '../text/tokenize.ts';
import { describeCall, isRoutineFailure, getCallSubject } from './failures.ts';
import { redactAndTruncateMiddle } from './redact-truncate.ts';

const MIN_STREAK_FAILURES = 3;
const MAX_EXPLANATION_TEXTS = 3;
const MIN_WORD_OVERLAP = 0.4;
const COMPARED_CHARS = 200;
const CONCLUSION_CALLS = 8;
const MIN_SENTENCE_CHARS = 40;
const SEARCHED_CHARS = 4000;
const CONCLUSION =
  /\b(?:root cause(?: is| was|:)|turns out|the (?:fix|problem|reason|(?:actual|real) (?:issue|problem|cause|bug|error|fix)) (?:is|was)\b|only works (?:when|if))/i;
const EXPLANATION = new RegExp(`${CONCLUSION.source}|\\b(?:because|the fix|root cause|the issue)\\b`, 'i');
const GIT_UNDO_COMMAND =
  /(?:^|[;&|\n]\s*)git (?:revert\b(?! --(?:abort|continue|quit))|reset --hard\b(?! +(?:origin|upstream)\/))/;

export type EvidenceCallback = (kind: EvidenceKind, occurrence: Occurrence, text: string, context: string) => void;

interface ResolvedFailureStreak {
  success: CallActivity;
  summary: string;
  /** A routine check that passes after failing is evidence only if the agent explains why. */
  isRoutine: boolean;
  texts: string[];
}

interface UnfixedFailure {
  call: CallActivity;
  inputWords: Set<string>;
  /** The later calls of other tools, among which `findFixForCall` looks for edits. */
  following: CallActivity[];
  callsLeft: number;
}

/** Detects evidence in the agent's own calls and texts in one transcript. Calls arrive redacted, texts unredacted. */
export class SignalDetector {
  readonly #onEvidence: EvidenceCallback;
  readonly #streaks = new Map<string, { failureCount: number; lastFailure: CallActivity }>();
  #resolvedStreak: ResolvedFailureStreak | null = null;
  #unfixedFailures: UnfixedFailure[] = [];
  #recentFailure: { call: CallActivity; callsLeft: number } | null = null;

  constructor(onEvidence: EvidenceCallback) {
    this.#onEvidence = onEvidence;
  }

  handleCall(call: CallActivity): void {
    if (this.#recentFailure && --this.#recentFailure.callsLeft < 0) this.#recentFailure = null;
    if (call.error !== null) this.#recentFailure = { call, callsLeft: CONCLUSION_CALLS };
    if (call.outcome === 'refused') return;
    if (call.error !== null || this.#streaks.size > 0) this.#trackFailureStreak(call);
    this.#trackEpisodes(call);
    if (call.tool !== 'Bash') return;
    if (call.error === null && GIT_UNDO_COMMAND.test(call.input)) {
      this.#onEvidence('abandoned_work', call, `The agent threw work away. ${describeCall(call)}`, '');
    }
  }

  handleAgentText(readText: LazyText, getOccurrence: () => Occurrence): void {
    if (this.#resolvedStreak) {
      const text = readText();
      this.#resolvedStreak.texts.push(text);
      if (this.#resolvedStreak.texts.length >= MAX_EXPLANATION_TEXTS || EXPLANATION.test(text)) this.flush();
    } else if (this.#recentFailure) {
      const conclusion = extractPassage(readText(), CONCLUSION);
      if (conclusion === null) return;
      this.#onEvidence(
        'conclusion',
        getOccurrence(),
        conclusion,
        `After this went wrong. ${describeCall(this.#recentFailure.call)}`,
      );
      this.#recentFailure = null;
    }
  }

  /** Reports the pending `struggle_arc` with the texts collected so far, at a human turn or the end of the file. */
  flush(): void {
    if (!this.#resolvedStreak?.texts[0]) return;
    const { success, summary, isRoutine, texts } = this.#resolvedStreak;
    const fallback = isRoutine ? null : collapseWhitespace(redactAndTruncateMiddle(texts[0] ?? '', MAX_EXCERPT_CHARS));
    const text = extractPassage(texts.join('\n'), EXPLANATION) ?? fallback;
    if (text !== null) this.#onEvidence('struggle_arc', success, text, summary);
    this.#resolvedStreak = this.#recentFailure = null;
  }

  handleHumanTurn(): void {
    this.flush();
    this.#resolvedStreak = null;
  }

  #trackFailureStreak(call: CallActivity): void {
    const subject = getCallSubject(call);
    const streak = this.#streaks.get(subject);
    if (call.error !== null) {
      this.#streaks.set(subject, { failureCount: (streak?.failureCount ?? 0) + 1, lastFailure: call });
      return;
    }
    this.#streaks.delete(subject);
    if (!streak || streak.failureCount < MIN_STREAK_FAILURES) return;
    this.flush();
    const summary = `It worked after ${streak.failureCount} failures, the last of them: ${describeCall(streak.lastFailure)}`;
    this.#resolvedStreak = { success: call, summary, isRoutine: isRoutineFailure(streak.lastFailure), texts: [] };
  }

  #trackEpisodes(call: CallActivity): void {
    if (this.#unfixedFailures.length > 0) this.#reportFix(call);
    if (call.tool === 'Bash' && call.error !== null && !isRoutineFailure(call)) {
      this.#unfixedFailures.push({ call, inputWords: getInputWords(call), following: [], callsLeft: FIX_WINDOW_CALLS });
    }
  }

  /** Reports the latest failure that `call` fixes. */
  #reportFix(call: CallActivity): void {
    const isShell = call.tool === 'Bash';
    const inputWords = isShell && call.error === null ? getInputWords(call) : null;
    let episode: { failed: CallActivity; fix: string } | undefined;
    for (const failure of this.#unfixedFailures) {
      failure.callsLeft -= 1;
      if (!isShell) failure.following.push(call);
      // Parsing shell lines is the costly part, so only lines that share words with the failure are parsed.
      if (!inputWords || computeOverlap(failure.inputWords, inputWords) < MIN_WORD_OVERLAP) continue;
      const fix = call.input === failure.call.input ? null : findFixForCall(failure.call, [...failure.following, call]);
      if (fix) episode = { failed: failure.call, fix: fix.text };
      failure.callsLeft = 0;
    }
    this.#unfixedFailures = this.#unfixedFailures.filter(({ callsLeft }) => callsLeft > 0);
    if (!episode) return;
    const text = `Failed. ${describeCall(episode.failed)}${FIX_LABEL}${truncateEnd(episode.fix, 200)}`;
    this.#onEvidence('episode', episode.failed, text, '');
  }
}

function getInputWords({ input }: CallActivity): Set<string> {
  return new Set(tokenizeText(input.slice(0, COMPARED_CHARS)));
}

/** Returns the first full sentence of `text` that matches `marker`, with the sentence after it. */
function extractPassage(text: string, marker: RegExp): string | null {
  if (!marker.test(text)) return null;
  const sentences = redactAndTruncateMiddle(text, SEARCHED_CHARS).split(/(?<=[.!?])\s+|\n+/);
  const passages = sentences.map((sentence, index) =>
    marker.test(sentence) ? collapseWhitespace(sentences.slice(index, index + 2).join(' ')) : '',
  );
  const passage = passages.find((candidate) => candidate.length >= MIN_SENTENCE_CHARS);
  return passage === undefined ? null : truncateEnd(passage, MAX_EXCERPT_CHARS);
}
