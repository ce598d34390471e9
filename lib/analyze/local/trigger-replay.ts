import type { CallActivity } from '../../domain/activity.ts';
import type { Matcher } from '../../domain/matcher.ts';
import { compileTrigger } from '../../triggers/compile.ts';
import { extractRequiredLiterals } from '../../triggers/literals.ts';
import { mayMatch, type RequiredLiterals } from '../../triggers/prefilter.ts';

export interface IndexedCall {
  call: CallActivity;
  /** `normalizeForPrefilter` of the call's input. */
  normalizedInput: string;
}

/** The matches of one trigger in an append-only list of calls. Each call is tested at most once, on demand. */
export class TriggerReplay {
  readonly #entries: readonly IndexedCall[];
  readonly #literals: RequiredLiterals;
  readonly #matchesTrigger: (call: CallActivity) => boolean;
  readonly #matchedCalls: CallActivity[] = [];
  #scannedCount = 0;

  constructor(trigger: Matcher, entries: readonly IndexedCall[]) {
    this.#entries = entries;
    // Long literals are rare, so they reject a call earliest.
    this.#literals = extractRequiredLiterals(trigger).map((alternative) =>
      alternative.toSorted((left, right) => right.length - left.length),
    );
    this.#matchesTrigger = compileTrigger(trigger);
  }

  /** The matching call at `index`, oldest first. Undefined if fewer calls match. */
  getMatch(index: number): CallActivity | undefined {
    while (index >= this.#matchedCalls.length) {
      const entry = this.#entries[this.#scannedCount];
      if (!entry) break;
      this.#scannedCount += 1;
      if (mayMatch(this.#literals, entry.normalizedInput) && this.#matchesTrigger(entry.call))
        this.#matchedCalls.push(entry.call);
    }
    return this.#matchedCalls[index];
  }
}
