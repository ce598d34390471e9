import { getHoursSince } from '../base/clock.ts';
import type { PromptActivity } from '../domain/activity.ts';
import type { Learning } from '../domain/learning.ts';
import { MAX_QUOTE_CHARS } from '../domain/limits.ts';
import type { Store } from '../learnings/store.ts';
import { truncateMiddle } from '../text/truncate.ts';
import { type Claim, extractClaims, findRecommendedNames, isReversal } from './corrections.ts';
import { type DetectedDraft, createDetectedDraft } from './detector.ts';
import { type ConsolidationSnapshot, getContentChangeTime } from './snapshot.ts';
import { splitSentences } from './normalize.ts';

interface LearningClaim {
  learning: Learning;
  claim: Claim;
}

/** Finds the learnings of one project that `claim` contradicts. */
type ConflictFinder = (claim: Claim) => Learning[];

// A longer learning contains more than the corrected claim.
const MAX_SENTENCES = 2;
const MAX_COMPARISONS = 20;

/** Finds learnings that a later learning or a later user prompt contradicts. */
export function findContradictedLearnings({
  learnings,
  prompts,
  store,
}: Pick<ConsolidationSnapshot, 'learnings' | 'prompts' | 'store'>): DetectedDraft[] {
  const promptsByProject = Map.groupBy(prompts, (prompt) => prompt.project);
  return [...Map.groupBy(learnings, (learning) => learning.project)].flatMap(([project, projectLearnings]) => {
    const claims = projectLearnings.flatMap((learning) =>
      extractClaims(learning.content).map((claim) => ({ learning, claim })),
    );
    const findConflicts = createConflictFinder(claims);
    return [
      ...claims.flatMap((later) => detectLearningConflicts(store, later, findConflicts)),
      ...(promptsByProject.get(project) ?? []).flatMap((prompt) => detectPromptConflicts(store, prompt, findConflicts)),
    ];
  });
}

function createConflictFinder(claims: LearningClaim[]): ConflictFinder {
  const shortClaims = claims.filter(({ learning }) => splitSentences(learning.content).length <= MAX_SENTENCES);
  const claimsBySubject = Map.groupBy(shortClaims, ({ claim }) => claim.subject);
  // Built lazily, because few stores contain a claim that drops a tool.
  let recommendationsByName: Map<string, { learning: Learning }[]> | undefined;
  const findRecommendations = (name: string): { learning: Learning }[] | undefined => {
    recommendationsByName ??= Map.groupBy(
      shortClaims.flatMap(listRecommendations),
      (recommendation) => recommendation.name,
    );
    return recommendationsByName.get(name);
  };
  // More than `MAX_COMPARISONS` matches indicate a template or a common word, and comparing them would take quadratic
  // time.
  const discardIfTooMany = <T>(matches: T[] = []): T[] => (matches.length > MAX_COMPARISONS ? [] : matches);
  return (claim) => {
    const reversed = discardIfTooMany(claimsBySubject.get(claim.subject)).filter((earlier) =>
      isReversal(claim, earlier.claim),
    );
    const discontinued = claim.droppedTool === null ? [] : discardIfTooMany(findRecommendations(claim.droppedTool));
    return [...new Set([...(claim.subject ? reversed : []), ...discontinued].map(({ learning }) => learning))];
  };
}

function listRecommendations({ learning }: LearningClaim): { name: string; learning: Learning }[] {
  return findRecommendedNames(learning.content).map((name) => ({ name, learning }));
}

function detectLearningConflicts(
  store: Store,
  { learning: later, claim }: LearningClaim,
  findConflicts: ConflictFinder,
): DetectedDraft[] {
  // "Don't use X" and "use X for Y" are compatible, unless the first announces a change.
  return findConflicts(claim.announcesChange ? claim : { ...claim, droppedTool: null })
    .filter((earlier) => earlier !== later && isLaterLearning(store, later, earlier, claim))
    .filter((earlier) => later.source === 'user-stated' || earlier.source !== 'user-stated')
    .map((earlier) =>
      createDetectedDraft([earlier], {
        kind: 'deprecate',
        confidence: 8,
        evidence: later.evidence.filter((quote) => quote.own_words),
        cites: [later.id],
        justification: `The later learning ${later.id} contradicts it.`,
      }),
    );
}

function isLaterLearning(store: Store, later: Learning, earlier: Learning, claim: Claim): boolean {
  const hoursBetween = getHoursSince(
    getContentChangeTime(store, earlier),
    new Date(getContentChangeTime(store, later)),
  );
  const [earlierCreation, laterCreation] = [earlier, later].map(({ id }) => store.listVersions(id)[0]?.transaction);
  // Learnings that were imported together can be ordered only by their content.
  if (laterCreation?.op === 'import' && Math.abs(hoursBetween) < 1) {
    return claim.announcesChange && !extractClaims(earlier.content).some(({ announcesChange }) => announcesChange);
  }
  const wasVerifiedSince = earlier.uses > 0 && earlier.last_verified > getContentChangeTime(store, later);
  return (
    !wasVerifiedSince &&
    (hoursBetween > 0 || (hoursBetween === 0 && (laterCreation?.seq ?? 0) > (earlierCreation?.seq ?? 0)))
  );
}

function detectPromptConflicts(
  store: Store,
  { record, session, at, project, text }: PromptActivity,
  findConflicts: ConflictFinder,
): DetectedDraft[] {
  // A plain instruction such as "push to main" applies once, and contradicts no learning.
  const corrections = extractClaims(text).filter(({ isPermanent, droppedTool }) => isPermanent || droppedTool !== null);
  return corrections.flatMap((claim) =>
    findConflicts(claim)
      .filter(
        (learning) => at > getContentChangeTime(store, learning) && !learning.evidence.some((quote) => quote.at >= at),
      )
      .filter((learning) => !isCorrectionResolved(store, learning, at))
      .map((learning) =>
        createDetectedDraft([learning], {
          kind: claim.isPermanent ? 'deprecate' : 'contradict',
          confidence: 8,
          evidence: [
            {
              record,
              session,
              at,
              project,
              kind: 'human_turn',
              own_words: true,
              text: truncateMiddle(text, MAX_QUOTE_CHARS),
            },
          ],
          justification: `You said otherwise on ${at.slice(0, 10)}, after it was learned.`,
        }),
      ),
  );
}

/** Whether a `contradict` transaction or a user's change was recorded at or after `at`. */
function isCorrectionResolved(store: Store, { id }: Learning, at: string): boolean {
  return store
    .listVersions(id)
    .slice(1)
    .some(
      ({ transaction }) => transaction.at >= at && (transaction.op === 'contradict' || transaction.actor === 'person'),
    );
}
