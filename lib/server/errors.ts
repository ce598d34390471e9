import type { Context as HonoContext } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { toErrorDetails } from '../base/errors.ts';

const ERROR_CODES_BY_STATUS: [ContentfulStatusCode, string[]][] = [
  [400, ['usage', 'ambiguous_id', 'invalid_learning', 'bad_config']],
  [401, ['unauthorized']],
  [403, ['forbidden']],
  [404, ['not_found', 'no_diff']],
  [409, ['stale_revision', 'already_running', 'not_running', 'already_decided', 'later_change', 'not_active']],
  [409, ['nothing_to_restore', 'invalid', 'target_gone', 'target_changed', 'target_busy']],
  [409, ['proposal_preconditions_failed', 'no_check', 'already_known', 'no_instructions', 'out_of_scope']],
  [413, ['too_large']],
];

/** Responds with the error document that a command prints under `--json`. */
export function sendErrorResponse(thrown: unknown, httpContext: HonoContext): Response {
  const error = toErrorDetails(thrown);
  return httpContext.json({ error }, ERROR_CODES_BY_STATUS.find(([, codes]) => codes.includes(error.code))?.[0] ?? 500);
}
