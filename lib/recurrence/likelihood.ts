import { getHistogram, type SessionCounts, type TrialCounts } from '../domain/recurrence.ts';

/*
 * The beta-binomial model of a session's trials. Its two unknowns, the violation rate and the correlation between two
 * trials of one session, are averaged over a grid. For sessions of one trial it is the binomial model.
 */
const RATE_COUNT = 100;
const CORRELATIONS = [0, 0.1, 0.3, 0.5, 0.8];
const GRID = CORRELATIONS.flatMap((correlation) =>
  Array.from({ length: RATE_COUNT }, (_, index) => ({ correlation, rate: ((index + 0.5) / RATE_COUNT) ** 2 })),
);
// The grid is denser at low rates. The square root compensates for that, so the prior on the rate is flat.
const LOG_PRIOR = Float64Array.from(GRID, ({ rate }) => Math.log(Math.sqrt(rate)));
// A longer session is scaled down to this many trials, which bounds its weight and the size of the cache.
const MAX_SESSION_TRIALS = 30;
const NEGLIGIBLE_LOG_RATIO = 15;

const sessionTermsCache = new Map<string, Float64Array>();

/** For each grid point, the unnormalized log posterior after observing `counts`. */
export function computeLogPosterior(counts: SessionCounts): Float64Array {
  return addLogLikelihood(LOG_PRIOR, counts, 1);
}

/** The log marginal likelihood of `counts` under `logPrior`, if the rate is multiplied by `effect`. */
export function computeLogEvidence(logPrior: Float64Array, counts: SessionCounts, effect: number): number {
  return computeLogSumExp(addLogLikelihood(logPrior, counts, effect));
}

/** The posterior mean of the correlation between two trials of one session. */
export function estimateCorrelation(counts: SessionCounts): number {
  const logPosterior = computeLogPosterior(counts);
  const logTotal = computeLogSumExp(logPosterior);
  return GRID.reduce(
    (mean, point, index) => mean + point.correlation * Math.exp((logPosterior[index] ?? 0) - logTotal),
    0,
  );
}

export function computeLogSumExp(terms: Float64Array): number {
  let [maxTerm, total] = [-Infinity, 0];
  for (const term of terms) if (term > maxTerm) maxTerm = term;
  for (const term of terms) if (term > maxTerm - NEGLIGIBLE_LOG_RATIO) total += Math.exp(term - maxTerm);
  return maxTerm + Math.log(total);
}

function addLogLikelihood(logPrior: Float64Array, counts: SessionCounts, effect: number): Float64Array {
  const terms = logPrior.slice();
  for (const bin of getHistogram(counts)) {
    const sessionTerms = getSessionTerms(bin, effect);
    for (let index = 0; index < terms.length; index++)
      terms[index] = (terms[index] ?? 0) + bin.sessions * (sessionTerms[index] ?? 0);
  }
  return terms;
}

/** For each grid point, the log probability of one session's sequence of trials. */
function getSessionTerms(session: TrialCounts, effect: number): Float64Array {
  const trials = Math.min(session.trials, MAX_SESSION_TRIALS);
  const violations = Math.ceil((session.violations * trials) / session.trials);
  return sessionTermsCache.getOrInsertComputed(`${trials} ${violations} ${effect}`, () =>
    Float64Array.from(GRID, ({ rate, correlation }) => {
      const computeRisingProduct = (probability: number, count: number): number => {
        let product = 1;
        for (let index = 0; index < count; index++) product *= probability * (1 - correlation) + index * correlation;
        return product;
      };
      return Math.log(
        (computeRisingProduct(rate * effect, violations) / computeRisingProduct(1, trials)) *
          computeRisingProduct(1 - rate * effect, trials - violations),
      );
    }),
  );
}
