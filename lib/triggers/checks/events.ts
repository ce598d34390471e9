import type { Activity } from '../../domain/activity.ts';
import type { MatchedCall } from '../compile.ts';

export interface CheckCallEvent {
  kind: 'call';
  /** With the outcome `ok`, an `error` is a failure that the exit status did not report. */
  call: MatchedCall;
  /** A call that is `pending` or `refused` gets a verdict, but does not change the state. */
  outcome: 'pending' | 'ok' | 'failed' | 'refused';
  /**
   * Returns the branch at `path`, or null if it is unknown. `path` is the directory of a command or a changed file:
   * absolute, `~`-prefixed, or relative to the call's working directory.
   */
  getBranch(path: string): string | null;
  /** Whether a command in the directory `path`, or a change to the file `path`, is outside the session's project. */
  isOtherProject?(path: string): boolean;
  /** The root of the checkout that contains `path`, or null outside of any. History does not record it. */
  getCheckout?(path: string): string | null;
}

export interface CheckPromptEvent {
  kind: 'prompt';
  text: string;
  /** The end of the agent's message that `text` answers. */
  plan?: string | undefined;
}

/** The input of the evaluator. A `prompt` discards what an interrupted turn left due, so `turn_end` must precede it. */
export type CheckEvent = CheckCallEvent | CheckPromptEvent | { kind: 'turn_end' };

/** Ends in the root of a checkout. */
export type StaleKey = `stale:${string}`;

/** The state of one check in one session. It starts as `{}`, and an absent flag is false. */
export interface CheckState {
  /** `required` has succeeded. */
  isMet?: boolean;
  /** The required command has to run again for this checkout. One key each, because concurrent hooks merge by key. */
  [key: StaleKey]: boolean;
  /** The `call` of a `require_after` check has matched in this turn. */
  isDue?: boolean;
  /** The user asked for the call in this turn. */
  isRequested?: boolean;
  /** The agent's last message asked for permission to make the call. */
  isPlanned?: boolean;
}

/** `requested` would be a violation, had the user not asked for the call. */
export type CheckVerdict = 'satisfied' | 'violated' | 'requested';

export interface CheckResult {
  state: CheckState;
  /** Null if the check did not apply to the event. */
  verdict: CheckVerdict | null;
}

/** A shell call may have had effects although it failed. */
export function hasRun({ call, outcome }: CheckCallEvent): boolean {
  return outcome === 'ok' || call.tool === 'Bash';
}

// History records only the branch of the working directory, which says nothing about another checkout.
const OTHER_DIRECTORY = /^(?:[/~]|\.\.)/;
const WORKTREE = /worktrees?\b/;

export function toCheckEvent(row: Activity): CheckEvent {
  if (row.kind === 'prompt') return { kind: 'prompt', text: row.text, plan: row.approved_plan };
  const getBranch = (path: string): string | null =>
    WORKTREE.test(path) || (row.tool === 'Bash' && OTHER_DIRECTORY.test(path)) ? null : (row.branch ?? null);
  // A row has no `directory` if its line starts with a `cd` out of the project's checkouts.
  const isOtherProject = (directory: string): boolean =>
    row.tool === 'Bash' && row.directory === undefined && OTHER_DIRECTORY.test(directory) && !WORKTREE.test(directory);
  return { kind: 'call', call: row, outcome: row.outcome, getBranch, isOtherProject };
}
