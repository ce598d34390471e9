import type { ErrorDetails } from '../base/errors.ts';
import type { Outcome } from './run.ts';

type OutcomeDetails = Partial<Omit<Outcome, 'status' | 'reason'>>;

export function createSuccessOutcome(details: OutcomeDetails = {}): Outcome {
  return { status: 'ok', reason: null, counts: {}, problems: [], notes: [], ...details };
}

export function createSkippedOutcome(reason: string, details: OutcomeDetails = {}): Outcome {
  return { ...createSuccessOutcome(details), status: 'skipped', reason };
}

export function createFailedOutcome(cause: ErrorDetails, details: OutcomeDetails = {}): Outcome {
  const { code, message, fix } = cause;
  const problems = [{ code, severity: 'red' as const, message, fix }, ...(details.problems ?? [])];
  return { ...createSuccessOutcome(details), status: 'failed', reason: code, problems };
}
