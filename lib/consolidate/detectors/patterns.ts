import type { CallActivity } from '../../domain/activity.ts';
import type { Learning } from '../../domain/learning.ts';
import { MAX_QUOTE_CHARS } from '../../domain/limits.ts';
import { mergeQuotes, type Quote } from '../../domain/quote.ts';
import { isWithdrawal } from '../../domain/withdrawal.ts';
import { type Episode, findEpisodes } from '../../evidence/episodes.ts';
import { findFixForCall } from '../../evidence/fixes.ts';
import { isCheck } from '../../evidence/red-checks.ts';
import type { Rejection } from '../../proposals/rejections.ts';
import { truncateMiddle } from '../../text/truncate.ts';
import { validateMatcher } from '../../triggers/matcher.ts';
import { type DetectedDraft, createDetectedDraft } from '../detector.ts';
import { isInConsolidationScope } from '../scope.ts';
import type { ConsolidationSnapshot } from '../snapshot.ts';
import { toOccurrence } from '../../domain/evidence.ts';

const MIN_EPISODES = 5;
const MIN_SESSIONS = 2;
// A task with a lower failure rate needs no learning.
const MIN_FAILURE_RATE = 0.2;
const MAX_COMMAND_CHARS = 200;
const CATEGORY = 'refinements';
const SUMMARY_PATTERN = /^`([^`]+)` (?:often fails at first|worked in \d.*)\. A form that worked: /;

/** Detects recurring tasks that often fail, and that the same fix corrected in several sessions. */
export function detectPatterns({
  calls,
  scope,
  store,
  rejections,
}: Pick<ConsolidationSnapshot, 'calls' | 'scope' | 'store' | 'rejections'>): DetectedDraft[] {
  const episodes = findEpisodes(
    calls.filter(({ project }) => isInConsolidationScope(scope, { project, category: CATEGORY })),
  );
  const coveredTasks = findCoveredTasks(
    store.listHeads().filter(({ id }) => !store.listHistory(id).some(isWithdrawal)),
    rejections,
  );
  return [...Map.groupBy(episodes, ({ project, task }) => getTaskKey(project, task))]
    .filter(([key, taskEpisodes]) => taskEpisodes.length >= MIN_EPISODES && !coveredTasks.has(key))
    .flatMap(([, taskEpisodes]) => createPatternDrafts(taskEpisodes));
}

/** Returns the keys of tasks that have a trigger, or an active, retired or rejected summary. */
function findCoveredTasks(learnings: readonly Learning[], rejections: readonly Rejection[]): Set<string> {
  const summarizedKeys = [...learnings, ...rejections].flatMap(({ project, content }) => {
    const task = SUMMARY_PATTERN.exec(content ?? '')?.[1];
    return task ? getTaskKey(project, task) : [];
  });
  const triggeredKeys = learnings.flatMap(({ project, trigger }) =>
    trigger?.kind === 'command_prefix' ? getTaskKey(project, trigger.value) : [],
  );
  return new Set([...summarizedKeys, ...triggeredKeys]);
}

function getTaskKey(project: string, task: string): string {
  return JSON.stringify([project, task]);
}

function createPatternDrafts(episodes: Episode[]): DetectedDraft[] {
  const [{ project, task }] = episodes as [Episode];
  const problemCount = episodes.filter(({ failures }) => failures.length > 0).length;
  const trigger = { kind: 'command_prefix', value: task } as const;
  if (problemCount / episodes.length < MIN_FAILURE_RATE || validateMatcher(trigger)) return [];
  // Error text is untrusted program output, so the learning includes only the agent's own command.
  const workingCommand = findRepeatedFix(episodes, task);
  if (workingCommand === undefined) return [];
  const evidence = mergeQuotes(
    episodes.flatMap(({ failures, success }) => createCallQuotes(failures[0] ?? success ?? undefined)),
  );
  return [
    createDetectedDraft([], {
      kind: 'add',
      project,
      lesson: {
        type: 'pattern',
        content: `\`${task}\` often fails at first. A form that worked: \`${workingCommand}\`.`,
        category: CATEGORY,
        trigger,
        mistake: null,
      },
      confidence: 6,
      evidence,
      justification: `${episodes.length} episodes of one task, of which ${problemCount} went wrong.`,
    }),
  ];
}

/** Returns the fix that worked in the most sessions, if that is at least `MIN_SESSIONS`. */
function findRepeatedFix(episodes: readonly Episode[], task: string): string | undefined {
  const fixes = episodes
    .flatMap(({ failures, success }) =>
      success ? failures.slice(-1).flatMap((failure) => findFixForCall(failure, [success]) ?? []) : [],
    )
    .filter(({ text }) => text !== task && text.length <= MAX_COMMAND_CHARS && !/`|:\/\/|REDACTED/.test(text));
  // A check with other operands passes because it checks less. A setup command or a prefix leaves its scope unchanged.
  const corrections = isCheck(task.split(' ')) ? fixes.filter(({ text }) => !text.startsWith(task)) : fixes;
  return [...Map.groupBy(corrections, ({ text }) => text)]
    .map(([text, group]) => ({ text, sessionCount: new Set(group.map(({ call }) => call.session)).size }))
    .filter(({ sessionCount }) => sessionCount >= MIN_SESSIONS)
    .sort((left, right) => right.sessionCount - left.sessionCount)[0]?.text;
}

function createCallQuotes(call: CallActivity | undefined): Quote[] {
  if (!call) return [];
  const { project, input, error } = call;
  const text = truncateMiddle(`${input} => ${error ?? call.outcome}`, MAX_QUOTE_CHARS);
  return [{ ...toOccurrence(call), project, kind: 'episode', own_words: false, text }];
}
