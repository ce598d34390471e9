import { isDeepStrictEqual } from 'node:util';
import { type Learning, learningSchema } from '../domain/learning.ts';
import { mergeQuotes } from '../domain/quote.ts';

const FIELDS = learningSchema.keyof().options;

type StatusFields = Pick<Learning, 'status' | 'superseded_by'>;

/** Applies the difference from `before` to `after` to `head`, which differs from `before` after a concurrent change. */
export function mergeChange(head: Learning, before: Learning, after: Learning): Learning {
  const isUnchanged = (version: Learning, field: keyof Learning): boolean =>
    version[field] === before[field] || isDeepStrictEqual(version[field], before[field]);
  if (FIELDS.every((field) => isUnchanged(head, field))) return after;
  const changedEntries = FIELDS.filter((field) => !isUnchanged(after, field)).map((field) => [field, after[field]]);
  const {
    check: _check,
    check_status: _status,
    ...learning
  }: Learning = { ...head, ...(Object.fromEntries(changedEntries) as Partial<Learning>) };
  const previousRecords = new Set(before.evidence.map(({ record }) => record));
  const addedQuotes = after.evidence.filter(({ record }) => !previousRecords.has(record));
  return {
    ...learning,
    ...mergeStatus(head, before, after),
    ...mergeCheck(head, before, after),
    guard: learning.guard && learning.trigger !== null,
    evidence: mergeQuotes(head.evidence, addedQuotes),
    tags: [...new Set([...head.tags, ...after.tags])]
      .filter((tag) => !before.tags.includes(tag) || (head.tags.includes(tag) && after.tags.includes(tag)))
      .sort(),
    uses: Math.max(0, head.uses + after.uses - before.uses),
    contradictions: Math.max(0, head.contradictions + after.contradictions - before.contradictions),
    last_verified: head.last_verified > learning.last_verified ? head.last_verified : learning.last_verified,
  };
}

/** Merges `duplicate`, a creation of the same learning on another machine. What it shares with `first` counts once. */
export function mergeDuplicateCreation(head: Learning, first: Learning, duplicate: Learning): Learning {
  const commonAncestor: Learning = {
    ...first,
    ...(duplicate.status === 'active' ? { status: 'active', superseded_by: null } : {}),
    evidence: [],
    uses: Math.min(first.uses, duplicate.uses),
    contradictions: Math.min(first.contradictions, duplicate.contradictions),
  };
  return { ...mergeChange(head, commonAncestor, duplicate), created_at: head.created_at };
}

/** A status belongs to its check, so a concurrent edit of the check or the user's own status wins over a run's. */
function mergeCheck(head: Learning, before: Learning, after: Learning): Pick<Learning, 'check' | 'check_status'> {
  const getChangeRank = (version: Learning): number => {
    if (!isDeepStrictEqual(version.check, before.check)) return 3;
    if (isDeepStrictEqual(version.check_status, before.check_status)) return 0;
    return version.check_status?.state === 'manual' ? 2 : 1;
  };
  const { check, check_status } = getChangeRank(head) > getChangeRank(after) ? head : after;
  return { ...(check && { check }), ...(check_status && { check_status }) };
}

function mergeStatus(head: Learning, before: Learning, after: Learning): StatusFields {
  const isRetirement = after.status !== before.status && after.status !== 'active';
  const keepsHeadStatus = after.status === before.status || (isRetirement && head.status === 'deprecated');
  const { status, superseded_by } = keepsHeadStatus ? head : after;
  // A successor replaces the content that it was derived from, not a concurrent edit by the user.
  const isContentEdited = (isRetirement ? head : after).content !== before.content;
  return status === 'superseded' && before.status === 'active' && isContentEdited
    ? { status: 'active', superseded_by: null }
    : { status, superseded_by };
}
