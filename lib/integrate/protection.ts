import type { Learning } from '../domain/learning.ts';
import { isEnforcementChange, type Proposal } from '../domain/proposal.ts';
import { GLOBAL_PROJECT } from '../domain/scope.ts';
import { haveDifferentFacts, extractFacts, findLostFacts } from '../text/facts.ts';
import { computeSimilarity } from '../text/similarity.ts';
import { isAboutTarget } from '../proposals/statements.ts';

const MAX_LOST_FACT_FRACTION = 0.05;
const MIN_MERGED_COPY_SIMILARITY = 0.8;

/** Returns the reason that only the user may apply `proposal` to `targets`, or null. */
export function getProtectionReason(proposal: Proposal, targets: readonly Learning[]): string | null {
  if (proposal.kind === 'add') return null;
  if (targets.some(({ project }) => project !== proposal.project && project !== GLOBAL_PROJECT)) return 'other_project';
  if (proposal.kind === 'verify' || isEnforcementChange(proposal.kind)) return null;
  // A learning has one check, so the others would be lost.
  if (new Set(targets.flatMap(({ check }) => (check ? JSON.stringify(check) : []))).size > 1)
    return 'compaction_guard_failed';
  // The local producer must be able to narrow its own trigger when it starts to match successful calls.
  const isLocalRevision = proposal.producer === 'local' && targets.every(({ source }) => source === 'observed');
  if (!isLocalRevision && targets.some(({ project }) => project === GLOBAL_PROJECT)) return 'global_manual_only';
  // The producer has compared the texts and their times, and the new text is the user's own.
  if (proposal.producer === 'stated') return null;
  if (preservesUserContent(proposal, targets) || changesOnlyMatchers(proposal, targets)) return null;
  if (targets.some((target) => target.source === 'user-stated' && !isOverridden(target, proposal)))
    return 'stated_by_person';
  // The local producer's text quotes an error and a command, which a rewrite need not repeat.
  if (proposal.producer === 'model' && targets.every(({ source }) => source === 'observed')) return null;
  return dropsFacts(proposal, targets) ? 'compaction_guard_failed' : null;
}

/** The matchers of a hand-written learning, which has no evidence, of a guard and of a manual check are the user's choice. */
function changesOnlyMatchers({ kind, lesson }: Proposal, targets: readonly Learning[]): boolean {
  return (
    kind === 'supersede' &&
    targets.every(
      ({ content, evidence, guard, check_status }) =>
        content === lesson?.content && evidence.length > 0 && !guard && check_status?.state !== 'manual',
    )
  );
}

/** Merging duplicates into a user-stated text leaves that text unchanged. */
function preservesUserContent({ kind, lesson }: Proposal, targets: readonly Learning[]): boolean {
  if (kind !== 'merge' || !lesson) return false;
  return (
    targets.some(({ source, content }) => source === 'user-stated' && content === lesson.content) &&
    targets.every(
      ({ content }) =>
        computeSimilarity(content, lesson.content) >= MIN_MERGED_COPY_SIMILARITY &&
        !haveDifferentFacts(content, lesson.content),
    )
  );
}

/** Only a later user-authored quote on the same subject overrides a user-stated `target`. */
function isOverridden(target: Learning, { evidence, lesson }: Proposal): boolean {
  const statementTimes = target.evidence.filter((quote) => quote.own_words).map((quote) => quote.at);
  const statedAt = statementTimes.sort().at(-1) ?? target.created_at;
  return evidence.some(({ own_words, at, text }) => own_words && at > statedAt && isAboutTarget(text, target, lesson));
}

/**
 * The compaction guard. A fact does not count as lost if a new fact replaces it, or if the user-authored evidence of a
 * supersede mentions it.
 */
function dropsFacts({ kind, lesson, evidence }: Proposal, targets: readonly Learning[]): boolean {
  if (!lesson) return false;
  const sourceText = targets.map((target) => target.content).join('\n');
  const userStatements =
    kind === 'supersede' ? evidence.filter((quote) => quote.own_words).map((quote) => quote.text) : [];
  const lostCount = findLostFacts(sourceText, [lesson.content, ...userStatements].join('\n')).length;
  const gainedCount = findLostFacts(lesson.content, sourceText).length;
  return lostCount - gainedCount > MAX_LOST_FACT_FRACTION * extractFacts(sourceText).size;
}
