import type { Config } from '../../domain/config.ts';
import type { Learning } from '../../domain/learning.ts';
import { type Draft, type LearningContent, toProposalTarget } from '../../domain/proposal.ts';
import { countSessions, mergeQuotes, type Quote } from '../../domain/quote.ts';
import { appliesToProject } from '../../domain/scope.ts';
import { isWithdrawal } from '../../domain/withdrawal.ts';
import { findRejection, listRejections } from '../../proposals/rejections.ts';
import type { Store } from '../../learnings/store.ts';
import { formatCount } from '../../text/display.ts';
import { findMistakes, type Mistake } from './find-mistakes.ts';
import type { CallHistory } from './call-history.ts';
import { getComparisonKey } from './cause.ts';
import { createForbidCheck } from './forbid-check.ts';
import { createLearningContent, createFailureQuotes } from './learning-content.ts';
import { coversFailure, findRetirementReason, listLearningFailures } from './retirement.ts';
import { hasLostPrecision, evaluateTrigger } from './trigger.ts';

// The failures are counted, not inferred, so they get the highest confidence of a generated learning.
const CONFIDENCE = 8;

/** Drafts for new mistakes, improved triggers, retirements, and `faded` learnings whose mistake recurs. */
export function createLocalDrafts(history: CallHistory, store: Store, config: Config): Draft[] {
  const mistakes = findMistakes(history, config);
  const storedLearnings = store
    .listHeads()
    .filter(
      (learning) => learning.mistake !== null && (learning.status === 'active' || !wasWithdrawn(learning, store)),
    );
  const liveIds = new Set(store.listLive(config).map(({ id }) => id));
  const describesMistake = (learning: Learning, { failures, project }: Mistake): boolean =>
    appliesToProject(learning.project, project) && coversFailure(learning, failures[0], history);
  // Grouping avoids comparing each learning with each mistake, which a backtest would repeat for each day.
  const getMistakeKey = ({ failures }: Mistake): string => getComparisonKey(failures[0]);
  const getLearningKey = ({ mistake }: Learning): string | undefined => {
    const failure = mistake && history.listFailures(mistake)[0];
    return failure ? getComparisonKey(failure) : undefined;
  };
  const mistakesByKey = Map.groupBy<string | undefined, Mistake>(mistakes, getMistakeKey);
  const learningsByKey = Map.groupBy(storedLearnings, getLearningKey);
  const liveLearningsByKey = Map.groupBy(
    storedLearnings.filter(({ id, status }) => status === 'active' && liveIds.has(id)),
    getLearningKey,
  );

  const addDrafts = mistakes
    .filter(
      (mistake) => !learningsByKey.get(getMistakeKey(mistake))?.some((learning) => describesMistake(learning, mistake)),
    )
    .map((mistake) => createAddDraft(mistake, history));
  const changeDrafts = storedLearnings.flatMap((learning) => {
    if (learning.status !== 'active' || !store.getVisible(learning.id)) return [];
    const key = getLearningKey(learning);
    const mistake = mistakesByKey
      .get(key)
      ?.find((candidate) => candidate.project === learning.project && describesMistake(learning, candidate));
    if (!liveIds.has(learning.id)) return createVerifyDrafts(learning, history);
    if (!isUneditedLocalLearning(learning, store)) return [];
    const liveLearnings = liveLearningsByKey.get(key) ?? [];
    // An active learning with a withdrawal in its history is one that the user restored.
    const reason = wasWithdrawn(learning, store) ? null : findRetirementReason(learning, liveLearnings, history);
    if (reason === null) return createRevisionDrafts(learning, mistake, history);
    const targets = [toProposalTarget(learning)];
    return [
      {
        ...createBaseDraft(learning.project, learning.evidence, reason),
        kind: 'deprecate' as const,
        targets,
        lesson: null,
      },
    ];
  });
  const rejections = listRejections(store);
  return [...addDrafts, ...changeDrafts].filter((draft) => !findRejection(rejections, draft));
}

function createAddDraft(mistake: Mistake, history: CallHistory): Draft {
  const check = createForbidCheck(mistake, history);
  const evidence = createFailureQuotes(mistake.failures, mistake.trigger);
  const justification = `It failed ${formatCount(mistake.failures.length, 'time')}, in ${formatCount(countSessions(evidence), 'session')}.`;
  return {
    ...createBaseDraft(mistake.project, evidence, justification),
    kind: 'add',
    lesson: { ...createLearningContent(mistake), ...(check && { check }) },
  };
}

function createRevisionDrafts(learning: Learning, mistake: Mistake | undefined, history: CallHistory): Draft[] {
  const failureHistory = { project: learning.project, failures: listLearningFailures(learning, history) };
  const { type, content, category, trigger } = learning;
  const latestContent = mistake && createLearningContent(mistake);
  const countMatchedFailures = (matcher: LearningContent['trigger']): number =>
    matcher ? evaluateTrigger(matcher, failureHistory, history).failedCalls.length : 0;
  const isImprecise = trigger !== null && hasLostPrecision(trigger, failureHistory, history);
  const hasBetterTrigger = countMatchedFailures(latestContent?.trigger ?? null) > countMatchedFailures(trigger);
  const extendsContent =
    latestContent !== undefined && latestContent.content !== content && latestContent.content.startsWith(content);
  if (!isImprecise && !hasBetterTrigger && !extendsContent) return [];
  const check = isImprecise || hasBetterTrigger ? mistake && createForbidCheck(mistake, history) : learning.check;
  const revisedContent: LearningContent = {
    type,
    category,
    content: extendsContent ? latestContent.content : content,
    trigger: isImprecise || hasBetterTrigger ? (latestContent?.trigger ?? null) : trigger,
    mistake: learning.mistake,
    ...(check && { check }),
  };
  const justification = isImprecise
    ? 'Its trigger fired on calls that worked.'
    : 'Later failures showed more of this mistake.';
  const evidence = mergeQuotes(createFailureQuotes(failureHistory.failures, revisedContent.trigger), learning.evidence);
  return [
    {
      ...createBaseDraft(learning.project, evidence, justification),
      kind: 'supersede',
      targets: [toProposalTarget(learning)],
      lesson: revisedContent,
    },
  ];
}

function createVerifyDrafts(learning: Learning, history: CallHistory): Draft[] {
  const recentFailures = listLearningFailures(learning, history).filter(({ call }) => call.at > learning.last_verified);
  if (recentFailures.length === 0) return [];
  const draft = createBaseDraft(
    learning.project,
    createFailureQuotes(recentFailures),
    'It had faded, and the mistake is still being made.',
  );
  return [{ ...draft, kind: 'verify', targets: [toProposalTarget(learning)], lesson: null }];
}

/** Whether the learning, or the last of its successors, was withdrawn. */
export function wasWithdrawn({ id, superseded_by }: Learning, store: Store): boolean {
  if (store.listVersions(id).some(({ transaction }) => isWithdrawal(transaction))) return true;
  const successor = superseded_by === null ? undefined : store.getHead(superseded_by);
  return successor !== undefined && wasWithdrawn(successor, store);
}

/** Whether this producer wrote the learning, and it has no `edit` transaction. */
export function isUneditedLocalLearning({ id }: Learning, store: Store): boolean {
  const transactions = store.listVersions(id).map(({ transaction }) => transaction);
  return transactions[0]?.producer === 'local' && transactions.every(({ op }) => op !== 'edit');
}

export function createBaseDraft(
  project: string,
  evidence: Quote[],
  justification: string,
): Omit<Draft, 'kind' | 'lesson'> {
  const provenance = { producer: 'local', model: null, prompt_hash: null } as const;
  return { ...provenance, project, targets: [], confidence: CONFIDENCE, evidence, justification };
}
