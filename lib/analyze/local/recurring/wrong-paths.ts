import { isAbsolute, posix } from 'node:path';
import type { CallActivity } from '../../../domain/activity.ts';
import type { CallHistory } from '../call-history.ts';
import { normalizeSeparators } from '../similar-paths.ts';
import { countCallSessions } from '../trigger.ts';
import { createCallQuote, createPitfall, type Finding, listGroups } from './finding.ts';

interface PathCorrection {
  call: CallActivity;
  wrongPath: string;
  correctPath: string;
}

const MIN_SESSIONS = 2;
const PLAIN_PATH = /^[\p{L}\p{N}_./@+()[\]-]{1,160}$/u;

/**
 * The project-relative paths that file tools got wrong in several checkouts, such as one worktree per session.
 * `findMistakes` reports an absolute path that recurs.
 */
export function findWrongPaths(calls: readonly CallActivity[], history: CallHistory): Finding[] {
  const fileCalls = new Set(calls.filter(({ tool }) => tool !== 'Bash'));
  const successfulCalls = [...fileCalls].filter(({ outcome }) => outcome === 'ok');
  const callsByInput = Map.groupBy(successfulCalls, ({ input }) => input);
  const corrections = history
    .listFailureGroups()
    .flatMap(({ failures }) => failures)
    .filter(({ kind, call }) => kind === 'path' && fileCalls.has(call))
    .flatMap((failure): PathCorrection[] => {
      const [correctedCall] = callsByInput.get(history.findFixAfter(failure)?.text ?? '') ?? [];
      const [wrongPath, correctPath] = [failure.call, correctedCall].map((call) => call && getRelativePath(call));
      return wrongPath && correctPath && wrongPath !== correctPath
        ? [{ call: failure.call, wrongPath, correctPath }]
        : [];
    });
  return listGroups(corrections, ({ wrongPath, correctPath }) => `${wrongPath} ${correctPath}`).flatMap((group) => {
    const [{ call: firstCall, wrongPath, correctPath }] = group;
    const failedCalls = group.map(({ call }) => call);
    if (countCallSessions(failedCalls) < MIN_SESSIONS) return [];
    const hasRecurringInput = listGroups(failedCalls, ({ input }) => input).some(
      (sameInputCalls) => countCallSessions(sameInputCalls) >= MIN_SESSIONS,
    );
    const isObsolete = successfulCalls.some(
      (call) => getRelativePath(call) === wrongPath && failedCalls.every(({ at }) => at < call.at),
    );
    if (hasRecurringInput && !isObsolete) return [];
    const description = { form: wrongPath, error: 'File does not exist', advice: null, worked: correctPath };
    return {
      project: firstCall.project,
      calls: failedCalls,
      evidence: failedCalls.map((call) => createCallQuote(call, description)),
      description,
      lesson: createPitfall(`\`${wrongPath}\` did not exist in earlier sessions. The file was \`${correctPath}\`.`),
      isObsolete,
    };
  });
}

/** The `directory` of a call with an absolute path is the parent of that path, relative to the checkout. */
function getRelativePath({ input, directory }: CallActivity): string | undefined {
  if (directory === undefined || !isAbsolute(input)) return undefined;
  const path = posix.join(directory, posix.basename(normalizeSeparators(input)));
  return PLAIN_PATH.test(path) ? path : undefined;
}
