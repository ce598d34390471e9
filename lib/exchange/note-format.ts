import { stringify } from 'yaml';
import * as z from 'zod';
import { createHashId } from '../base/hash.ts';
import { type Learning, learningSchema } from '../domain/learning.ts';

export const plainIdSchema = z.string().regex(/^\w{1,64}$/, 'an id has only letters, digits and _');

/** Front matter keys that only exported notes have. */
export const exportKeysSchema = learningSchema
  .pick({ source: true, trigger: true, mistake: true, guard: true, check: true, check_status: true })
  .partial()
  .extend({ dreaming_id: plainIdSchema, dreaming_checksum: z.string().optional() });

const CHECKSUM_LINE = /^dreaming_checksum: "(\w+)"\n/m;

export function formatNote(learning: Learning): string {
  return formatWithoutChecksum(learning).replace('\n', `\ndreaming_checksum: "${computeNoteChecksum(learning)}"\n`);
}

export function computeNoteChecksum(learning: Learning): string {
  return createHashId(formatWithoutChecksum(learning));
}

/** Whether `text` is the unmodified note that `dream export` wrote for learning `id`. */
export function isUnmodifiedNote(text: string, id: string): boolean {
  const normalized = text.replaceAll('\r\n', '\n');
  return (
    normalized.includes(`\ndreaming_id: "${id}"\n`) &&
    CHECKSUM_LINE.exec(normalized)?.[1] === createHashId(normalized.replace(CHECKSUM_LINE, ''))
  );
}

function formatWithoutChecksum(learning: Learning): string {
  const { id, project, type, source, confidence, category, tags, trigger, mistake, guard, content } = learning;
  const { check, check_status } = learning;
  const fields = stringify(
    { project, type, source, confidence, category, tags, trigger, mistake, guard, check, check_status },
    { lineWidth: 0 },
  );
  return `---\ndreaming_id: "${id}"\n${fields}---\n\n${content.replace(/\r\n?/g, '\n')}\n`;
}
