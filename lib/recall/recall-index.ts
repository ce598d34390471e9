import type { ErrorDetails } from '../base/errors.ts';
import type { Matcher } from '../domain/matcher.ts';
import type { PreparedCheck } from '../triggers/checks/turns.ts';
import type { RequiredLiterals } from '../triggers/prefilter.ts';
import type { LocationScope } from '../domain/location-scope.ts';

export interface IndexedMatcher {
  matcher: Matcher;
  literals: RequiredLiterals;
}

/** A live learning, ready to be delivered. */
export interface IndexedLearning {
  id: string;
  /** Changes with the text, so that an edited learning is delivered again. */
  key: string;
  line: string;
  /** The terms that few other learnings contain, joined by spaces. */
  keywords: string;
  trigger: IndexedMatcher | null;
  mistake: IndexedMatcher | null;
  guard: boolean;
  /** For a refusal: the user's words, escaped and quoted. */
  quote?: string | undefined;
  /** Absent if it applies in the whole project. */
  scope?: LocationScope;
  /** For a user-stated learning, the journal `seq` of its last content change. */
  statedSeq?: number | undefined;
  /** When the user is shown it, at the latest. Absent if the user wrote or accepted its content. */
  announcement?: 'delivery' | 'next-prompt' | undefined;
  /** For a learning that has had other content, the hash of its current content in an export block. */
  exportHash?: string | undefined;
}

/** An enforced check. */
export interface IndexedCheck extends PreparedCheck {
  /** The rank and `key` of its learning. */
  rank: number;
  learningKey: string;
  /** Changes with the check, so that an edited one starts with a new state. */
  stateKey: string;
}

/** Tells the user that a run enforced or demoted a check. */
export interface CheckNotice {
  key: string;
  message: string;
}

/** All that a hook needs to know about one project. */
export interface RecallIndex {
  /** Best first. A hook loads only the candidates for its event. */
  notes: IndexedLearning[];
  checks: IndexedCheck[];
  checkNotices: CheckNotice[];
  /** The highest `statedSeq`, or 0. */
  lastStatedSeq: number;
  /** The export ids of the learnings that were vetoed, retired, superseded or forgotten. */
  withdrawnIds: string[];
  budget_bytes: number;
  max_results: number;
  /** False if the user has disabled runs, which suppresses health warnings. */
  enabled: boolean;
  /** Why the store or the settings could not be read. If set, the index has no learnings. */
  problem: ErrorDetails | null;
  valid_until: string;
}
