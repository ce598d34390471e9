const MAX_LISTS = 31;
const SYMBOL_COUNT = 128;
const [ZERO, UPPER_A, LOWER_A] = [0x30, 0x41, 0x61];

/**
 * Returns a mask whose bit `n` is set if `text` may contain a keyword of list `n`. Ignores case; all digits are equal.
 */
export type KeywordMatcher = (text: string) => number;

interface Automaton {
  /** The next state, in one row of symbols for each state. */
  transitions: Uint16Array;
  /** For each state, the bit mask of the lists with a keyword that ends there. */
  outputMasks: Int32Array;
}

/** Searches for all keywords in one pass (Aho-Corasick). One regex per list takes ten times as long. */
export function createKeywordMatcher(lists: readonly (readonly string[])[]): KeywordMatcher {
  if (lists.length > MAX_LISTS)
    throw new RangeError(`Expected lists.length to be at most ${MAX_LISTS}, got ${lists.length}.`);
  const { transitions, outputMasks } = buildAutomaton(lists);
  return (text) => {
    let state = 0;
    let matchMask = 0;
    for (let index = 0; index < text.length; index++) {
      // Non-ASCII characters map onto ASCII symbols, which can cause false positives but no false negatives.
      state = transitions[state * SYMBOL_COUNT + (text.charCodeAt(index) % SYMBOL_COUNT)] as number;
      matchMask |= outputMasks[state] as number;
    }
    return matchMask;
  };
}

// Builds the trie breadth-first. A new state starts as a copy of its fallback, the transition's previous target.
function buildAutomaton(lists: readonly (readonly string[])[]): Automaton {
  const stateCount = lists.flat().join('').length + 1;
  const [transitions, outputMasks] = [new Uint16Array(stateCount * SYMBOL_COUNT), new Int32Array(stateCount)];
  const fallbackStates = [0];
  let activePaths = lists.flatMap((keywords, listIndex) =>
    keywords.map((keyword) => ({ keyword, listIndex, state: 0 })),
  );
  for (let depth = 0; activePaths.length > 0; depth++) {
    const firstNewState = fallbackStates.length;
    for (const path of activePaths) {
      const transition = path.state * SYMBOL_COUNT + getSymbol(path.keyword, depth);
      if ((transitions[transition] as number) < firstNewState)
        transitions[transition] = fallbackStates.push(transitions[transition] as number) - 1;
      path.state = transitions[transition] as number;
    }
    for (const { keyword, listIndex, state } of activePaths) {
      const fallbackState = fallbackStates[state] as number;
      transitions.copyWithin(state * SYMBOL_COUNT, fallbackState * SYMBOL_COUNT, (fallbackState + 1) * SYMBOL_COUNT);
      outputMasks[state] =
        (outputMasks[state] as number) |
        (outputMasks[fallbackState] as number) |
        (keyword.length === depth + 1 ? 1 << listIndex : 0);
    }
    activePaths = activePaths.filter(({ keyword }) => keyword.length > depth + 1);
  }
  for (let row = 0; row < transitions.length; row += SYMBOL_COUNT) {
    transitions.copyWithin(row + UPPER_A, row + LOWER_A, row + LOWER_A + 26);
    transitions.fill(transitions[row + ZERO] as number, row + ZERO, row + ZERO + 10);
  }
  return { transitions, outputMasks };
}

function getSymbol(keyword: string, index: number): number {
  const character = String.fromCharCode(keyword.charCodeAt(index) % SYMBOL_COUNT);
  return character.toLowerCase().replace(/\d/, '0').charCodeAt(0);
}
