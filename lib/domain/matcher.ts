import * as z from 'zod';

export const matcherSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('regex'), value: z.string() }),
  z.object({ kind: z.literal('command_prefix'), value: z.string() }),
  z.object({ kind: z.literal('path_glob'), value: z.string() }),
  z.object({ kind: z.literal('phrase_set'), value: z.array(z.string()) }),
]);
/** The form of a learning's `trigger` and of its `mistake`. */
export type Matcher = z.infer<typeof matcherSchema>;
