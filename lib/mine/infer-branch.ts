// A recorded branch can be stale: Codex records it once, and Claude Code keeps it after a `cd` into a worktree.
import type { ToolResultEvent } from '../domain/event.ts';
import { WORKTREE_SEGMENTS } from '../projects/identity.ts';
import { copyString } from '../text/truncate.ts';

const REPORTING_COMMAND = /\bgit (?:commit|status|checkout|switch)\b/;
const CHECKOUT_COMMAND = /\bgit (?:checkout|switch)\b/;
const QUIET_CHECKOUT = /\bgit (?:checkout|switch)\b[^\n;&|]* (?:-q|--quiet)\b/;
const OTHER_DIRECTORY_COMMAND = /\b(?:cd|pushd|git -C) /;
const REPORTED_BRANCH =
  /^(?:\[(\S+) (?:\(root-commit\) )?[\da-f]{7,40}\] |On branch (\S+)$|(?:Switched to (?:and reset |a new )?branch|Already on) '(\S+)'$)/gm;
const SEARCHED_CHARS = 20_000;

export interface BranchChange {
  /** The branch at the start of the call. Undefined if it is not known. */
  before: string | undefined;
  after: string | undefined;
}

/** Infers the branch of the checkout at `cwd` from `result`. `branch` is the last known one. */
export function inferBranch({ call, output }: ToolResultEvent, cwd: string, branch: string | undefined): BranchChange {
  const unchanged = { before: branch, after: branch };
  if (call?.tool !== 'Bash' || !REPORTING_COMMAND.test(call.input)) return unchanged;
  const subdirectory = `${call.cwd ?? cwd}/`.startsWith(`${cwd}/`) ? (call.cwd ?? cwd).slice(cwd.length) : null;
  if (subdirectory === null || WORKTREE_SEGMENTS.test(subdirectory)) return { before: undefined, after: branch };
  const isCheckout = CHECKOUT_COMMAND.test(call.input);
  if (OTHER_DIRECTORY_COMMAND.test(call.input)) return isCheckout ? { before: branch, after: undefined } : unchanged;
  const reported = [...output().slice(0, SEARCHED_CHARS).matchAll(REPORTED_BRANCH)].at(-1)?.slice(1).find(Boolean);
  if (reported === undefined) return QUIET_CHECKOUT.test(call.input) ? { before: branch, after: undefined } : unchanged;
  const after = copyString(reported);
  return { before: isCheckout ? branch : after, after };
}
