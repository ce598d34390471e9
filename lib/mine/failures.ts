import type { CallActivity } from '../domain/activity.ts';
import { isGuardRefusal } from '../evidence/guard-refusal.ts';
import { isRedCheckOutput } from '../evidence/red-checks.ts';
import { truncateEnd, collapseWhitespace } from '../text/truncate.ts';

const CLIENT_PRECONDITION_ERROR =
  /has not been read yet|modified since read|String to replace|matches of the string|expected lines/;
const LEADING_ARGUMENTS = /^(?:cd \S+ *(?:&&|;|\n)\s*)?(\S*)\s*(\S*)\s*(\S*)/;
const EXIT_LINE = /^Exit code -?\d+\n?/;

/** Whether the call is a failed test, lint or build, a search with no match, or an error that the client or the guard explains. */
export function isRoutineFailure({ error }: CallActivity): boolean {
  const message = error?.replace(EXIT_LINE, '') ?? '';
  return (
    message === '' || isRedCheckOutput(message) || CLIENT_PRECONDITION_ERROR.test(message) || isGuardRefusal(message)
  );
}

/** Returns the call's file, or the first three arguments of its command. */
export function getCallSubject({ tool, input }: CallActivity): string {
  if (tool !== 'Bash') return `${tool} ${input}`;
  return LEADING_ARGUMENTS.exec(input)?.slice(1).join(' ') ?? '';
}

/** Returns the first line of `error`, with paths, hashes and numbers replaced by `#`. */
export function getErrorSignature({ error }: CallActivity): string {
  const lines = (error ?? '').replace(EXIT_LINE, '').split('\n');
  const line = lines.find((candidate) => !/^(?:Traceback |\s*File ")/.test(candidate)) ?? '';
  return line.replace(/\/[^\s:'"]+|\b[\da-f]{7,}\b|\d+/g, '#').slice(0, 100);
}

export function describeCall({ tool, input, error }: CallActivity): string {
  const call = `${tool}: ${truncateEnd(collapseWhitespace(input), 160)}`;
  return error === null
    ? call
    : `${call}\nError: ${truncateEnd(collapseWhitespace(error.replace(EXIT_LINE, '') || error), 160)}`;
}
