import * as z from 'zod';
import { idSchema, timeSchema } from './primitives.ts';

const histogramSchema = z.array(z.object({ trials: z.int(), violations: z.int(), sessions: z.int() }));
/** The number of sessions for each combination of trial count and violation count. */
export type TrialHistogram = z.infer<typeof histogramSchema>;

const sessionCountsSchema = z.object({
  sessions: z.int(),
  hits: z.int(),
  /** Absent if each session is one trial. */
  histogram: histogramSchema.optional(),
});
/** How many sessions there were, and in how many of them the mistake occurred. */
export type SessionCounts = z.infer<typeof sessionCountsSchema>;

export const verdictSchema = z.enum(['working', 'not working', 'not enough data']);
export type RecurrenceVerdict = z.infer<typeof verdictSchema>;
/** Stands in for a verdict if a learning has nothing to count. */
export const UNMEASURABLE = 'cannot be measured';

const measurementSchema = z.object({
  learning: idSchema,
  /** The hash of the matchers used for counting. Editing them resets the counts. */
  matchers: z.string(),
  /** When the learning was last reworded, or its check enforced or demoted. Absent if it never was. */
  since: timeSchema.optional(),
  /** What one trial is: a session, a session with a matching prompt, or an opportunity of the learning's check. */
  basis: z.enum(['start', 'prompt', 'check']),
  baseline: sessionCountsSchema,
  /** Baseline hits that gave rise to the learning. */
  origin: z.int(),
  /** `baseline` without the `origin` sessions. Present if `baseline` has a histogram. */
  unbiased_baseline: sessionCountsSchema.optional(),
  exposed: sessionCountsSchema,
  /** The part of `exposed` that is old enough to be final, so that it outlives the history it was counted from. */
  settled: z.object({ ...sessionCountsSchema.shape, through: z.string() }),
  verdict: verdictSchema,
  last_hit_at: timeSchema.nullable(),
  last_exposed_at: timeSchema.nullable(),
});
export type Measurement = z.infer<typeof measurementSchema>;

export const recurrenceStateSchema = z.object({ v: z.literal(1), measurements: z.array(measurementSchema) });

export type Baseline = Pick<Measurement, 'baseline' | 'origin' | 'unbiased_baseline'>;

/** The baseline without the sessions that gave rise to the learning. */
export function getUnbiasedBaseline({ baseline, origin, unbiased_baseline }: Baseline): SessionCounts {
  if (origin === 0) return baseline;
  return unbiased_baseline ?? { sessions: baseline.sessions - origin, hits: baseline.hits - origin };
}

export function getHistogram({ sessions, hits, histogram }: SessionCounts): TrialHistogram {
  return (
    histogram ?? [
      { trials: 1, violations: 1, sessions: hits },
      { trials: 1, violations: 0, sessions: sessions - hits },
    ]
  );
}

export interface TrialCounts {
  trials: number;
  violations: number;
}

/** Adds one session for each of `sessions` to `initialCounts`. */
export function countSessionTrials(
  sessions: readonly TrialCounts[],
  initialCounts: SessionCounts = { sessions: 0, hits: 0 },
): SessionCounts {
  const histogram = getHistogram(initialCounts).flatMap((bin) => (bin.sessions > 0 ? { ...bin } : []));
  for (const { trials, violations } of sessions) {
    const bin = histogram.find((other) => other.trials === trials && other.violations === violations);
    if (bin) bin.sessions += 1;
    else histogram.push({ trials, violations, sessions: 1 });
  }
  return {
    sessions: initialCounts.sessions + sessions.length,
    hits: initialCounts.hits + sessions.filter(({ violations }) => violations > 0).length,
    ...(histogram.some(({ trials }) => trials > 1) && { histogram }),
  };
}
