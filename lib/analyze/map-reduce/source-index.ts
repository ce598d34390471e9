import { type SimilarityMatch, TextIndex } from '../../text/similarity.ts';

interface Entry<T> {
  source: T;
  documentId: number;
}

/** A text index of a list that changes little between requests. It tokenizes only the sources that are new or edited. */
export class SourceIndex<T extends { id: string; content: string }> {
  readonly #index = new TextIndex<string>();
  #entriesById = new Map<string, Entry<T>>();

  /** Replaces the indexed sources. */
  setSources(sources: readonly T[]): void {
    const previousEntries = this.#entriesById;
    this.#entriesById = new Map();
    for (const source of sources) {
      if (this.#entriesById.has(source.id)) continue;
      const previous = previousEntries.get(source.id);
      const isUnchanged = previous?.source.content === source.content;
      if (isUnchanged) previousEntries.delete(source.id);
      const documentId = isUnchanged ? previous.documentId : this.#index.addDocument(source.id, source.content);
      this.#entriesById.set(source.id, { source, documentId });
    }
    for (const { documentId } of previousEntries.values()) this.#index.deleteDocument(documentId);
  }

  findNearest(text: string, limit: number, minScore: number): SimilarityMatch<T>[] {
    return this.#index.findNearest(text, limit, minScore).flatMap(({ item: id, score }) => {
      const entry = this.#entriesById.get(id);
      return entry ? { item: entry.source, score } : [];
    });
  }
}
