const MIN_ALPHANUMERIC_FRACTION = 0.5;
const JSON_START = /^[{[]\s*["…{[]/;
const NETWORK_OR_PROCESS_STATE =
  /timed? ?out|connection (?:refused|reset|closed)|ECONN|ENOTFOUND|EAI_AGAIN|(?:could not|couldn't|failed to|unable to) (?:resolve host|connect)|error connecting|no such host|dial tcp|network|rate limit|\b(?:429|50[0234])\b|temporar|try again|interrupted|already in use|EADDRINUSE|stdin is closed/i;
const LOCK_STATE =
  /\.git\/\S*\.lock\b|\bindex\.lock|cannot lock ref|(?:is|was) locked|(?:acquire|acquiring|get|obtain|waiting for)(?: \w+){0,3} lock\b|another \S+ (?:process|instance)/i;
const REPOSITORY_STATE =
  /\bCONFLICT\b|[Mm]erge conflict|resolve (?:your|all) (?:current index|conflicts)|would be overwritten|unmerged (?:files|paths)|(?:uncommitted|unstaged) changes|modified or untracked files|nothing (?:added )?to commit|no changes added to commit|No local changes to save|No stash entries|non-fast-forward|fetch first|[Nn]ot possible to fast-forward|failed to push some refs|not mergeable|(?:rebase|merge|cherry-pick) (?:is )?(?:already )?in progress|MERGE_HEAD exists|no pull requests found|already exists/;

/** Whether `error` reports a state that passes, such as a conflict, a lock or an outage. No form of a command avoids it. */
export function isTransientError(error: string): boolean {
  return NETWORK_OR_PROCESS_STATE.test(error) || reportsRepositoryState(error);
}

/** Whether `error` reports a lock, or the current state of a working tree, branch or pull request. */
export function reportsRepositoryState(error: string): boolean {
  return LOCK_STATE.test(error) || REPOSITORY_STATE.test(error);
}

/** Whether eliding the variable parts of an error left only punctuation, or the structure of a JSON document. */
export function isEmptySignature(signature: string): boolean {
  const characters = signature.replace(/\s/g, '');
  const alphanumericCount = characters.match(/[\p{L}\p{M}\p{N}]/gu)?.length ?? 0;
  return JSON_START.test(signature) || alphanumericCount < MIN_ALPHANUMERIC_FRACTION * characters.length;
}
