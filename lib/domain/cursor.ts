import * as z from 'zod';

const driftSchema = z.enum(['none', 'no_turns', 'no_human_turns', 'no_results', 'no_usage', 'unknown_version']);
/** The kind of record that a transcript lacks although every transcript of a known format has it, or `unknown_version`. */
export type SchemaDrift = z.infer<typeof driftSchema>;

export const cursorSchema = z.object({
  /** The size and modification time at the last read. The file is not opened while both are unchanged. */
  size: z.number(),
  modified: z.number(),
  /** The byte offset after the last complete line that was mined. In a database, a row count. */
  offset: z.int().min(0),
  /** Checksums of bytes before `offset`, which distinguish an appended file from a replaced one. */
  fingerprint: z.string(),
  /** The record ids of the mined human turns, if an undo deletes records from the transcript. */
  turns: z.array(z.string()).optional(),
  sessions: z.array(z.string()),
  project: z.string().nullable(),
  /** Null while the file has too few records to detect drift. */
  drift: driftSchema.nullable(),
  /** The installation that failed to parse the file. A different installation retries it. */
  misread_by: z.string().optional(),
  gone_since: z.string().optional(),
});
export type Cursor = z.infer<typeof cursorSchema>;
