import * as z from 'zod';
import { learningSnapshotSchema } from '../learnings/snapshot.ts';
import { plainIdSchema } from './note-format.ts';

export const exportRowSchema = learningSnapshotSchema
  .extend({
    id: plainIdSchema,
    /** It was vetoed or reverted. */
    undone: z.literal(true).optional(),
  })
  .refine(({ id, previous }) => !previous || previous.id === id, 'previous is another learning');
/** One line of `dream export jsonl`. */
export type ExportRow = z.infer<typeof exportRowSchema>;
