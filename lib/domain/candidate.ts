import * as z from 'zod';
import { contentSchema, learningTypeSchema } from './learning.ts';
import { confidenceSchema, idSchema, projectSchema, timeSchema } from './primitives.ts';
import { quoteSchema } from './quote.ts';

const candidateQuoteSchema = quoteSchema.extend({
  /** The end of the agent's message that a user turn answers. Learnings do not store it. */
  before: z.string().optional(),
});
export type CandidateQuote = z.infer<typeof candidateQuoteSchema>;

export const candidateSchema = z.object({
  id: idSchema,
  project: projectSchema,
  /** `new`: not yet sent to the reduce stage. `waiting`: needs another occurrence. */
  state: z.enum(['new', 'waiting']),
  type: learningTypeSchema,
  content: contentSchema,
  confidence: confidenceSchema,
  evidence: z.array(candidateQuoteSchema),
  noted_at: timeSchema,
});
/** A possible learning, which the map stage produces. */
export type Candidate = z.infer<typeof candidateSchema>;
