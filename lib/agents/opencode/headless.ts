import { asFields, asList } from '../transcripts/fields.ts';

/** `opencode run` denies the `question` tool in the `permissionRules` of its session, since nobody can answer it. */
export function isHeadlessSession(permissionRules: unknown): boolean {
  return asList(permissionRules)
    .map(asFields)
    .some(({ permission, action }) => permission === 'question' && action === 'deny');
}
