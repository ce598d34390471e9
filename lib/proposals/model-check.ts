import * as z from 'zod';
import { type Check, checkSchema } from '../domain/check.ts';
import { validateCheck } from '../triggers/checks/validate.ts';
import { isSafeCheck } from './validate.ts';

const callMatcherSchema = z.object({ kind: z.enum(['regex', 'command_prefix', 'path_glob']), value: z.string() });

/** A check as a model writes it: structured output needs every field present, and limits the number of unions. */
export const modelCheckSchema = z.object({
  kind: z.enum(['forbid', 'require_before', 'require_after']),
  call: callMatcherSchema,
  required: callMatcherSchema.nullable().default(null),
  branch: z.string().nullable().default(null),
});
export type ModelCheck = z.infer<typeof modelCheckSchema>;

/** Replaces a value of the wrong shape, so that it does not invalidate the rest of a response. It is never valid. */
export const MALFORMED_CHECK: ModelCheck = {
  kind: 'forbid',
  call: { kind: 'regex', value: '' },
  required: null,
  branch: null,
};

/** Returns null if `modelCheck` is invalid. */
export function parseModelCheck({ kind, call, required, branch }: ModelCheck): Check | null {
  // "Forbid, unless `required`" would be enforced without its exception.
  if (kind === 'forbid' && required) return null;
  const check = checkSchema.safeParse({ kind, call, ...(required && { required }), ...(branch && { branch }) }).data;
  // The client has redacted the response, and a matcher with a marker in it matches nothing.
  const isRedacted = [call, required].some((matcher) => matcher?.value.includes('[REDACTED:'));
  return check && !isRedacted && isSafeCheck(check) && validateCheck(check) === null ? check : null;
}
