import {
  type Baseline,
  getUnbiasedBaseline,
  type RecurrenceVerdict,
  type SessionCounts,
} from '../domain/recurrence.ts';
import { computeLogEvidence, computeLogPosterior, computeLogSumExp } from './likelihood.ts';

/*
 * Mixture likelihood ratios. The rate before the learning is unknown; with the learning it is multiplied by an effect.
 * Under its denominator such a ratio is a martingale, so under repeated testing it reaches odds of N with a
 * probability of at most 1/N, averaged over the prior.
 */
const BENEFICIAL_EFFECTS = [0.05, 0.1, 0.2, 0.3, 0.5];
const WORKING_ODDS = 25;
// Higher, because a learning that halves the rate is at the edge of `BENEFICIAL_EFFECTS`.
const NOT_WORKING_ODDS = 50;

/**
 * A learning's origin sessions are hits by selection. Each verdict uses the more conservative baseline: `working`
 * excludes them, and `not working` includes them.
 */
export function computeVerdict(inputs: Baseline & { exposed: SessionCounts }): RecurrenceVerdict {
  const { baseline, origin, exposed } = inputs;
  const unbiasedBaseline = getUnbiasedBaseline(inputs);
  const odds = computeBenefitOdds(unbiasedBaseline, exposed);
  if (unbiasedBaseline.hits > 0 && odds >= WORKING_ODDS) return 'working';
  const oddsWithOrigin = origin === 0 ? odds : computeBenefitOdds(baseline, exposed);
  return 1 / oddsWithOrigin >= NOT_WORKING_ODDS ? 'not working' : 'not enough data';
}

/** The likelihood ratio of `BENEFICIAL_EFFECTS` to no effect. */
function computeBenefitOdds(baseline: SessionCounts, exposed: SessionCounts): number {
  const logPrior = computeLogPosterior(baseline);
  const terms = Float64Array.from(BENEFICIAL_EFFECTS, (effect) => computeLogEvidence(logPrior, exposed, effect));
  return Math.exp(computeLogSumExp(terms) - computeLogEvidence(logPrior, exposed, 1)) / terms.length;
}
