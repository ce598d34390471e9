import { getDaysSince } from '../base/clock.ts';
import { sumValues } from '../base/collections.ts';
import type { Config } from '../domain/config.ts';
import type { Eligibility } from '../domain/decision.ts';
import type { Proposal } from '../domain/proposal.ts';
import { countSessions, hasUserAuthoredQuote } from '../domain/quote.ts';
import type { NegativeDecision } from '../proposals/decisions.ts';

type IntegrationSettings = Config['optimistic_integration'];
export type EligibilityResult = { denial: NegativeDecision | null; eligibility: Eligibility | null };

const MIN_USER_STATED_CONFIDENCE = 7;
const SIGNALS = ['confidence', 'prevalence', 'recency', 'novelty'] as const;

/** Decides whether the evidence supports `proposal`. `novelty` is its distance from stored learnings, from 0 to 1. */
export function evaluateEligibility(
  proposal: Proposal,
  novelty: number,
  settings: IntegrationSettings,
  now: Date,
): EligibilityResult {
  const { kind, confidence, evidence } = proposal;
  // An explicit rule is not an estimate, so it needs no score.
  if (proposal.producer === 'stated') return { denial: null, eligibility: null };
  const minConfidence = kind === 'verify' ? settings.confidence_floor_verify : settings.confidence_floor_content;
  const isRepeated = countSessions(evidence) >= settings.add_min_sessions;
  const isUserStated = hasUserAuthoredQuote(evidence) && confidence >= MIN_USER_STATED_CONFIDENCE;
  const isScored =
    settings.eligibility.enabled && (kind === 'add' || kind === 'supersede') && !isDerivedFromStore(proposal);

  if (!isScored) {
    if (confidence < minConfidence) return createUnsupportedResult('low_confidence');
    const isSupported =
      isDerivedFromStore(proposal) ||
      isRepeated ||
      (kind === 'verify' ? evidence.length > 0 : kind !== 'add' && isUserStated);
    return isSupported ? { denial: null, eligibility: null } : createUnsupportedResult('low_prevalence');
  }
  const eligibility = computeEligibility(proposal, novelty, settings.eligibility, now);
  if (confidence < settings.eligibility.static_floor) return createUnsupportedResult('low_confidence', eligibility);
  if (!isRepeated && !isUserStated) return createUnsupportedResult('low_prevalence', eligibility);
  if (settings.eligibility.legacy_floor_admits && isRepeated && confidence >= minConfidence) {
    return { denial: null, eligibility: { ...eligibility, basis: 'legacy_floor' } };
  }
  return eligibility.score >= eligibility.threshold
    ? { denial: null, eligibility }
    : createUnsupportedResult('low_composite_score', eligibility);
}

/** Consolidation and recurrence evaluate stored learnings, so they cite no sessions. */
function isDerivedFromStore({ kind, producer }: Proposal): boolean {
  return kind !== 'add' && (producer === 'consolidate' || producer === 'recurrence');
}

function computeEligibility(
  { confidence, evidence }: Proposal,
  novelty: number,
  settings: IntegrationSettings['eligibility'],
  now: Date,
): Eligibility {
  const prevalenceCap = hasUserAuthoredQuote(evidence)
    ? settings.prevalence_cap_user_corrected
    : settings.prevalence_cap;
  const ageDays = Math.max(0, Math.min(...evidence.map((quote) => getDaysSince(quote.at, now))));
  const signals = {
    confidence: confidence / 10,
    prevalence: Math.min(1, countSessions(evidence) / prevalenceCap),
    recency: 0.5 ** (ageDays / settings.recency_half_life_days),
    novelty,
  };
  return {
    basis: 'composite',
    score: sumValues(SIGNALS.map((name) => settings.weights[name] * signals[name])),
    threshold: settings.threshold,
    signals,
    weakest_signal: SIGNALS.reduce((weakest, name) => (signals[name] < signals[weakest] ? name : weakest)),
  };
}

function createUnsupportedResult(reason: string, eligibility: Eligibility | null = null): EligibilityResult {
  return { denial: { fate: 'unsupported', reason, eligibility }, eligibility };
}
