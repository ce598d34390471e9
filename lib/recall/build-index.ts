import { DAY_MS, getDaysSince } from '../base/clock.ts';
import { countBy, deduplicateBy } from '../base/collections.ts';
import type { Environment } from '../base/environment.ts';
import { DreamError, toErrorDetails } from '../base/errors.ts';
import { createHashId } from '../base/hash.ts';
import type { Config } from '../domain/config.ts';
import type { Learning } from '../domain/learning.ts';
import type { Matcher } from '../domain/matcher.ts';
import type { Transaction } from '../domain/transaction.ts';
import { appliesToProject } from '../domain/scope.ts';
import { loadConfig } from '../config/load.ts';
import { openStore, type Store } from '../learnings/store.ts';
import { escapeEntryText, toMarkId } from '../text/export-block.ts';
import { tokenizeTopic } from '../text/function-words.ts';
import { extractRequiredLiterals } from '../triggers/literals.ts';
import { formatUserQuote, indexChecks } from './checks/index-checks.ts';
import { createCheckNotice } from './checks/notices.ts';
import { formatLearningLine } from './frame.ts';
import type { CheckNotice, IndexedLearning, RecallIndex, IndexedMatcher } from './recall-index.ts';
import { rankLearnings } from './rank.ts';
import { isLimitedScope, type LocationScope, qualifyContent } from '../domain/location-scope.ts';
import { getDeliveryScope, readBranchStates } from '../projects/branch-states.ts';

const BYTES_PER_TOKEN = 4;
const MAX_KEYWORD_SHARE = 0.1;
const RARE_DOCUMENT_FREQUENCY = 5;
const ANNOUNCEMENT_DAYS = 14;

type LiveLearning = Learning & {
  scope: LocationScope;
  checkNotice: CheckNotice | undefined;
  /** The fields of its index entry that depend on its history. */
  history: Pick<IndexedLearning, 'statedSeq' | 'announcement' | 'exportHash'>;
};

/** The inputs that the indexes of all projects share. */
interface StoreSnapshot {
  config: Config;
  live: LiveLearning[];
  /** The `effective_at` of each pending transaction. */
  activationTimes: string[];
  withdrawnIds: string[];
}

/** Reads the store once for all projects. An index expires at the next activation time, or after one day. */
export function createIndexBuilder({ home }: Pick<Environment, 'home'>, now: Date): (project: string) => RecallIndex {
  // Confidence decays daily.
  const tomorrow = new Date(now.getTime() + DAY_MS).toISOString();
  let snapshot: StoreSnapshot | undefined;
  return (project) => {
    try {
      snapshot ??= readStoreSnapshot(home, now);
      const { config, live, activationTimes, withdrawnIds } = snapshot;
      const projectLearnings = live.filter((learning) => appliesToProject(learning.project, project));
      const ranked = deduplicateBy(rankLearnings(projectLearnings, config, now), getContentKey);
      const notes = indexLearnings(ranked, project, config.guard);
      return {
        notes,
        checks: indexChecks(ranked, notes, config),
        checkNotices: config.enforcement === 'off' ? [] : ranked.flatMap(({ checkNotice }) => checkNotice ?? []),
        lastStatedSeq: notes.reduce((highest, { statedSeq = 0 }) => Math.max(highest, statedSeq), 0),
        withdrawnIds,
        budget_bytes: config.token_budget * BYTES_PER_TOKEN,
        max_results: config.max_results,
        enabled: config.enabled,
        problem: null,
        valid_until: [tomorrow, ...activationTimes].sort()[0] ?? tomorrow,
      };
    } catch (error) {
      // A corrupt file stays corrupt until it changes, so a `DreamError` is cached. Other errors may be transient.
      const valid_until = error instanceof DreamError ? tomorrow : now.toISOString();
      return {
        notes: [],
        checks: [],
        checkNotices: [],
        lastStatedSeq: 0,
        withdrawnIds: [],
        budget_bytes: 0,
        max_results: 0,
        enabled: true,
        problem: toErrorDetails(error),
        valid_until,
      };
    }
  };
}

function readStoreSnapshot(home: Environment['home'], now: Date): StoreSnapshot {
  const config = loadConfig(home);
  const store = openStore({ home, now: () => now });
  const activationTimes = store.transactions.flatMap((transaction) =>
    store.isPendingActivation(transaction) ? (transaction.effective_at ?? []) : [],
  );
  const branchStates = readBranchStates(home);
  // Undone changes count, since the user may have exported them.
  const changes = store.transactions.flatMap(({ body }) => body?.changes ?? []);
  const editedIds = new Set(
    changes.filter(({ before, after }) => before && after && before.content !== after.content).map(({ id }) => id),
  );
  const live = store.listLive(config).map((learning): LiveLearning => {
    const { id, source, content } = learning;
    const origin = store.listVersions(id).find((version) => version.learning.content === content)?.transaction;
    const history = {
      statedSeq: source === 'user-stated' ? origin?.seq : undefined,
      announcement: origin && getAnnouncementTiming(learning, origin, now),
      exportHash: editedIds.has(id) ? createHashId(escapeEntryText(content)) : undefined,
    };
    return {
      ...learning,
      scope: getDeliveryScope(learning, branchStates),
      history,
      checkNotice: createCheckNotice(learning, store, now),
    };
  });
  const knownIds = new Set([
    ...changes.map(({ id }) => id),
    ...store.transactions.flatMap(({ forgets }) => forgets ?? []),
  ]);
  const withdrawnIds = [...knownIds].filter((id) => isWithdrawn(store, id)).map(toMarkId);
  return { config, live, activationTimes, withdrawnIds };
}

function isWithdrawn(store: Store, id: string): boolean {
  return (store.getVisible(id) ?? store.getHead(id))?.status !== 'active';
}

/** `origin` is the transaction that gave the learning its content. */
function getAnnouncementTiming({ source }: Learning, origin: Transaction, now: Date): IndexedLearning['announcement'] {
  if (origin.actor !== 'auto') return undefined;
  const isRecentStatement =
    source === 'user-stated' && origin.op !== 'merge' && getDaysSince(origin.at, now) <= ANNOUNCEMENT_DAYS;
  return isRecentStatement ? 'next-prompt' : 'delivery';
}

// A learning that was promoted to `_global` also remains in its original project.
function getContentKey({ source, content, trigger, mistake, guard, scope, check, check_status }: LiveLearning): string {
  return JSON.stringify([
    source === 'observed' && mistake ? mistake : [content, trigger],
    guard,
    scope,
    check_status && [check, check_status.state],
  ]);
}

function indexLearnings(learnings: readonly LiveLearning[], project: string, guardAll: boolean): IndexedLearning[] {
  const wordLists = learnings.map(({ content, tags }) => [...new Set(tokenizeTopic([content, ...tags].join(' ')))]);
  const documentFrequencies = countBy(wordLists.flat(), (word) => word);
  const isRare = (word: string): boolean =>
    (documentFrequencies[word] ?? 0) <= Math.max(RARE_DOCUMENT_FREQUENCY, MAX_KEYWORD_SHARE * learnings.length);
  return learnings.map(
    ({ id, type, content, source, trigger, mistake, guard, scope, history, check, evidence }, index) => ({
      id,
      key: createHashId(id, content),
      line: formatLearningLine({ id, type, source, content: qualifyContent(content, scope) }),
      keywords: (wordLists[index] ?? []).filter(isRare).join(' '),
      trigger: indexMatcher(trigger),
      mistake: indexMatcher(mistake),
      guard: guard || guardAll,
      quote: guard || guardAll || check ? formatUserQuote({ content, evidence }, project) : undefined,
      ...(isLimitedScope(scope) && { scope }),
      ...history,
    }),
  );
}

function indexMatcher(matcher: Matcher | null): IndexedMatcher | null {
  return matcher && { matcher, literals: extractRequiredLiterals(matcher) };
}
