import { deduplicateBy } from '../../base/collections.ts';
import type { Learning } from '../../domain/learning.ts';
import type { Store } from '../../learnings/store.ts';
import { splitByNegation } from '../corrections.ts';
import { type DetectedDraft, createDetectedDraft } from '../detector.ts';
import { findContradictedLearnings } from '../contradicted.ts';
import { isMissingReference, type ReferenceChecker } from '../references/check.ts';
import { findProjectPaths } from '../references/find.ts';
import type { ConsolidationSnapshot } from '../snapshot.ts';

// A learning that describes a file as absent or generated is still correct when the file is missing.
const EXPECTS_ABSENCE =
  /\b(?:creates?|generate[sd]?|writes?|outputs?|removed|deleted|renamed|moved|missing|formerly|used to|old|such as|e\.g|for example|like|if|exists?|no such|not found)\b/i;

export type StaleInputs = Pick<ConsolidationSnapshot, 'learnings' | 'prompts' | 'store' | 'since' | 'checkReferences'>;

/** Detects learnings that were contradicted later, or whose files are missing. */
export async function detectStale(inputs: StaleInputs): Promise<DetectedDraft[]> {
  const { learnings, store, since, checkReferences } = inputs;
  const drafts = [
    ...learnings.flatMap((learning) => detectRecordedContradictions(learning, store, since)),
    ...findContradictedLearnings(inputs),
    ...(await detectMissingFiles(learnings, checkReferences)),
  ];
  const deprecationsFirst = drafts.sort(
    (left, right) => Number(right.kind === 'deprecate') - Number(left.kind === 'deprecate'),
  );
  return deduplicateBy(deprecationsFirst, ({ targets }) => targets[0]?.id);
}

/** One `dream contradict` suffices. Contradictions from proposals already lower the confidence, so two are required. */
function detectRecordedContradictions(learning: Learning, store: Store, since: string): DetectedDraft[] {
  if (learning.contradictions === 0) return [];
  const versions = store.listVersions(learning.id);
  const resolvedIndex = versions.findLastIndex(
    ({ transaction, learning: { content } }) => transaction.op === 'verify' || content !== learning.content,
  );
  const corrections = versions
    .slice(resolvedIndex + 1)
    .filter((version) => version.transaction.op === 'contradict')
    .map((version) => version.transaction);
  const lastCorrection =
    corrections.findLast(({ actor, decision }) => actor === 'person' && !decision) ?? corrections.slice(1).at(-1);
  if (!lastCorrection || lastCorrection.at < since) return [];
  const reason = lastCorrection.body?.note ? `: ${lastCorrection.body.note}` : '.';
  const justification = `Contradicted on ${lastCorrection.at.slice(0, 10)} (journal entry ${lastCorrection.seq})${reason}`;
  return [createDetectedDraft([learning], { kind: 'deprecate', confidence: 9, justification })];
}

async function detectMissingFiles(
  learnings: readonly Learning[],
  checkReferences: ReferenceChecker,
): Promise<DetectedDraft[]> {
  const drafts: DetectedDraft[] = [];
  for (const learning of learnings) {
    const { content, project } = learning;
    const paths = [...new Set(findProjectPaths(content))];
    if (
      paths.length === 0 ||
      EXPECTS_ABSENCE.test(content) ||
      findProjectPaths(splitByNegation(content).denied).length > 0
    )
      continue;
    const references = await checkReferences(
      project,
      paths.map((name) => ({ kind: 'path', name })),
    );
    if (!references.every(isMissingReference)) continue;
    const areAllDeleted = references.every(({ status }) => status === 'deleted');
    // A file with no deletion in git may exist on another branch or machine, so its lower confidence leaves the
    // decision to the user.
    drafts.push(
      createDetectedDraft([learning], {
        kind: 'deprecate',
        confidence: areAllDeleted ? 8 : 6,
        justification: `It names ${paths.join(', ')}, which ${areAllDeleted ? 'git shows as deleted' : 'the project does not have'}.`,
      }),
    );
  }
  return drafts;
}
