const SHELL_LAUNCH_FAILURE_CODES = new Set([126, 127]);

/** Whether a client that printed no result certainly sent no request: it could not be run, or rejected its arguments. */
export function isStartupFailure(exitCode: number | undefined, signal: string | undefined, output: string): boolean {
  if (signal !== undefined) return false;
  if (exitCode === undefined || SHELL_LAUNCH_FAILURE_CODES.has(exitCode)) return true;
  return /unknown (?:option|command)|error: option|not logged in/i.test(output);
}
