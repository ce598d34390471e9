import { homedir } from 'node:os';
import { resolve } from 'node:path';
import type { HookEvent } from '../../agents/hook-event.ts';
import { HIDDEN_FAILURE } from '../../text/hidden-failure.ts';
import {
  findRepository,
  listAncestors,
  readCurrentBranch,
  type Repository,
  resolveRealPath,
} from '../../projects/repository.ts';
import type { CheckCallEvent, CheckResult, CheckState } from '../../triggers/checks/events.ts';
import type { PreparedCheck } from '../../triggers/checks/turns.ts';
import { COLOR_CODE } from '../../triggers/prefilter.ts';

export type ToolHookEvent = Extract<HookEvent, { kind: 'call' | 'result' }>;
type CallEvaluator = (check: PreparedCheck, state: CheckState) => CheckResult;

/** Loads the parsers, so it is called only if some check passes the prefilter. */
export async function loadCallEvaluator(event: ToolHookEvent): Promise<CallEvaluator> {
  const { compilePreparedCheck } = await import('../../triggers/checks/evaluate.ts');
  const repositories = new Map<string, Repository | null>();
  const getRepository = (path: string): Repository | null =>
    repositories.getOrInsertComputed(path, () =>
      findRealRepository(resolve(event.cwd, event.callDirectory ?? '.', path.replace(/^~(?=\/|$)/, homedir))),
    );
  const checkEvent: CheckCallEvent = {
    kind: 'call',
    ...getCallOutcome(event),
    getBranch(path) {
      const repository = getRepository(path);
      return repository && readCurrentBranch(repository);
    },
    getCheckout: (path) => getRepository(path)?.checkout ?? null,
    // The worktrees of a repository count as that repository.
    isOtherProject(path) {
      if (path === '.' && !event.callDirectory) return false;
      const sessionRepository = getRepository(event.cwd);
      return sessionRepository !== null && getRepository(path)?.main !== sessionRepository.main;
    },
  };
  return (check, state) => {
    try {
      return compilePreparedCheck(check)(state, checkEvent);
    } catch {
      // A matcher that does not compile, or an unreadable repository, must not affect the other checks.
      return { state, verdict: null };
    }
  };
}

function getCallOutcome(event: ToolHookEvent): Pick<CheckCallEvent, 'call' | 'outcome'> {
  const { call } = event;
  if (event.kind === 'call') return { call, outcome: 'pending' };
  const exitCode = event.readExitCode?.();
  if (event.failed || exitCode) return { call, outcome: 'failed' };
  const error = !event.isSuccess && HIDDEN_FAILURE.test(call.error?.replace(COLOR_CODE, '') ?? '') ? call.error : null;
  // Without an exit code, the output is the only sign of a failure.
  return { call: { ...call, error }, outcome: error && exitCode === null ? 'failed' : 'ok' };
}

/** `path` need not exist. */
function findRealRepository(path: string): Repository | null {
  return findRepository(listAncestors(path).values().map(resolveRealPath).find(Boolean) ?? path);
}
