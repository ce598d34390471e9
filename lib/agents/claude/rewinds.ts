import { asId, type JsonFields } from '../transcripts/fields.ts';

/**
 * Detects rewinds. Claude Code writes no record of one: the next prompt has the same `parentUuid` as the first
 * prompt that was rewound.
 */
export class RewindDetector {
  /** The record ids of the human turns on the current branch. */
  readonly #turnIds: string[] = [];
  /** For each parent of a prompt on the current branch, the index of that prompt in `#turnIds`. */
  readonly #turnIndexByParent = new Map<string, number>();
  // A client can write a record twice.
  readonly #promptIds = new Set<string>();
  readonly #seenTurnIds = new Set<string>();
  #hasParentLinks = false;

  /** Call this for a reply with a `parentUuid`. In a transcript without such links, a null parent means nothing. */
  markParentLink(): void {
    this.#hasParentLinks = true;
  }

  /** Returns the ids of the turns that `prompt` rewinds. Call it before `addBranchPoint` for the same record. */
  takeRewoundTurns(prompt: JsonFields): string[] {
    const index = this.#turnIndexByParent.get(getParentKey(prompt));
    if (index === undefined || this.#promptIds.has(asId(prompt.uuid) ?? '')) return [];
    if (asId(prompt.parentUuid) === null && !this.#hasParentLinks) return [];
    for (const [parent, turnIndex] of this.#turnIndexByParent) {
      if (turnIndex >= index) this.#turnIndexByParent.delete(parent);
    }
    return this.#turnIds.splice(index);
  }

  /** Registers a prompt to which the user can rewind. Call it before `addTurn` for the same record. */
  addBranchPoint(prompt: JsonFields): void {
    const id = asId(prompt.uuid);
    if (id === null || this.#promptIds.has(id)) return;
    this.#promptIds.add(id);
    this.#turnIndexByParent.set(getParentKey(prompt), this.#turnIds.length);
  }

  addTurn(id: string): void {
    if (this.#seenTurnIds.has(id)) return;
    this.#seenTurnIds.add(id);
    this.#turnIds.push(id);
  }
}

// One file can contain several sessions, each with a root of its own.
function getParentKey({ parentUuid, sessionId }: JsonFields): string {
  return asId(parentUuid) ?? `root of ${asId(sessionId)}`;
}
