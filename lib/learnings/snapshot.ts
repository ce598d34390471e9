import * as z from 'zod';
import { contentSchema, type Learning, learningSchema } from '../domain/learning.ts';
import { timeSchema } from '../domain/primitives.ts';
import type { TransactionInput } from '../domain/transaction.ts';
import type { Store } from './store.ts';

export const learningSnapshotSchema = learningSchema.extend({
  dwells_until: timeSchema.optional(),
  /** The version that is visible until `dwells_until`. Absent for a new learning. */
  previous: learningSchema.optional(),
  rival_wordings: z.array(contentSchema).optional(),
});
/** The complete state of one learning, without its history. */
export type LearningSnapshot = z.infer<typeof learningSnapshotSchema>;

export function getLearningSnapshot(store: Store, id: string): LearningSnapshot | undefined {
  const head = store.getHead(id);
  const activationTimes = store.listPendingTransactions(id).flatMap(({ effective_at }) => effective_at ?? []);
  const conflicts = store.listConflictingContents(id);
  return (
    head && {
      ...head,
      ...(activationTimes.length > 0
        ? { dwells_until: activationTimes.sort().at(-1), previous: store.getVisible(id) }
        : {}),
      ...(conflicts.length > 0 ? { rival_wordings: conflicts } : {}),
    }
  );
}

/** The transaction inputs that recreate a snapshot, with `transform` applied to each version. */
export function createSnapshotTransactions(
  { dwells_until, previous, rival_wordings = [], ...head }: LearningSnapshot,
  transform: (learning: Learning) => Learning = (learning) => learning,
): Pick<TransactionInput, 'effective_at' | 'project' | 'changes'>[] {
  const { id, project } = head;
  const initial = transform(previous ?? head);
  // Creations that differ in `content` conflict, and the last one is visible.
  const creations = [...rival_wordings, initial.content].map((content) => ({
    effective_at: previous ? undefined : dwells_until,
    project,
    changes: [{ id, before: null, after: { ...initial, content } }],
  }));
  if (!previous) return creations;
  return [
    ...creations,
    { effective_at: dwells_until, project, changes: [{ id, before: initial, after: transform(head) }] },
  ];
}
