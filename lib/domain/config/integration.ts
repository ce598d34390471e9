import * as z from 'zod';
import { sumValues } from '../../base/collections.ts';
import { confidenceSchema } from '../primitives.ts';

// No setting may admit a proposal whose confidence is below this value.
const MIN_STATIC_FLOOR = 4;
const fractionSchema = z.number().min(0).max(1);
const countSchema = z.int().min(0);
const usdSchema = z.number().min(0);
const positiveIntSchema = z.int().min(1);

export const modeSchema = z.enum(['off', 'shadow', 'active']);
export type Mode = z.infer<typeof modeSchema>;

const weightsSchema = z
  .strictObject({
    confidence: fractionSchema.default(0.4).describe("Weight of the proposer's confidence."),
    prevalence: fractionSchema.default(0.3).describe('Weight of the number of sessions.'),
    recency: fractionSchema.default(0.2).describe("Weight of the newest quote's age."),
    novelty: fractionSchema.default(0.1).describe('Weight of the difference from stored learnings.'),
  })
  .refine((values) => Math.abs(sumValues(Object.values(values)) - 1) <= 0.001, 'the four weights must add up to 1');

const eligibilitySchema = z.strictObject({
  enabled: z.boolean().default(true).describe('False checks only `confidence_floor_content` and the session count.'),
  static_floor: confidenceSchema
    .min(MIN_STATIC_FLOOR)
    .default(5)
    .describe('The minimum confidence, whatever the composite score.'),
  threshold: fractionSchema.default(0.58).describe('The minimum composite score.'),
  legacy_floor_admits: z
    .boolean()
    .default(true)
    .describe('Whether `confidence_floor_content` with enough sessions passes at any score.'),
  weights: weightsSchema.prefault({}),
  prevalence_cap: positiveIntSchema.default(4).describe('Sessions at which prevalence scores 1.'),
  prevalence_cap_user_corrected: positiveIntSchema.default(1).describe('The same, for text that the user typed.'),
  recency_half_life_days: z.number().positive().default(30).describe('The half-life of the recency score.'),
});

const integrationSchema = z.strictObject({
  enabled: z
    .preprocess(normalizeMode, modeSchema)
    .default('off')
    .describe('`off`: proposals wait for you. `shadow`: decisions are only logged. `active`: they are applied.'),
  dwell_hours: z.number().min(0).max(8760).default(24).describe('Hours before an inferred change takes effect.'),
  stated_dwell_hours: z.number().min(0).max(8760).default(0).describe('The same, for a change that you stated.'),
  max_stated_per_day: countSchema.default(100).describe('The maximum new rules that you stated, per project and day.'),
  max_add_supersede_per_run: countSchema
    .default(10)
    .describe('The maximum inferred additions and replacements per project and nightly run.'),
  max_eviction_absolute: countSchema
    .default(3)
    .describe('The maximum contradictions and retirements per project and nightly run.'),
  max_eviction_fraction_per_run: fractionSchema
    .default(0.2)
    .describe("The same, as a fraction of the project's learnings."),
  confidence_floor_verify: confidenceSchema.default(7).describe('The minimum confidence of a `verify` proposal.'),
  confidence_floor_content: confidenceSchema
    .default(8)
    .describe('The minimum confidence of every other kind of proposal.'),
  add_min_sessions: positiveIntSchema.default(2).describe('The minimum sessions, unless the user typed the evidence.'),
  batch_anomaly_max_same_tag_fraction: fractionSchema
    .default(0.6)
    .describe('The fraction of evictions on one learning, tag or category that is an anomaly.'),
  rolling_add_rate_window_nights: positiveIntSchema
    .default(14)
    .describe('The window of `rolling_add_rate_max`, in days.'),
  rolling_add_rate_max: countSchema
    .default(40)
    .describe('The maximum inferred additions and replacements per project in that window.'),
  circuit_breaker_window_nights: positiveIntSchema
    .default(7)
    .describe('The window in which anomalies are counted, in days.'),
  circuit_breaker_max_anomalies: positiveIntSchema
    .default(2)
    .describe('The number of anomalies in that window that suspends integration.'),
  circuit_breaker_auto_resume_nights: positiveIntSchema
    .default(7)
    .describe('Days without an anomaly after which integration resumes.'),
  pending_max_age_hours: z
    .number()
    .positive()
    .default(48)
    .describe('In active mode, the age at which an undecided proposal expires.'),
  eligibility: eligibilitySchema.prefault({}),
  eval_refresh_enabled: z
    .boolean()
    .default(false)
    .describe('True runs the paid agent eval in the nightly run, and makes active integration wait for its gate.'),
  eval_refresh_min_age_days: positiveIntSchema
    .default(7)
    .describe('The age at which the nightly run renews eval results.'),
  eval_refresh_cost_cap_usd: usdSchema.default(2).describe('The cost limit of the eval in one nightly run.'),
  eval_freshness_days: positiveIntSchema.default(7).describe('The age past which eval results pause the gate.'),
  max_unevaluated_writes: countSchema.default(15).describe('Automatic changes past which the eval must run again.'),
});

export const integrationSettings = {
  promotion_min_sessions: positiveIntSchema.default(3).describe('Sessions that a `_global` learning needs.'),
  promotion_min_slugs: positiveIntSchema.default(2).describe('Projects that a `_global` learning needs.'),
  eval_run_cost_cap_usd: usdSchema.default(5).describe('The cost limit of one `dream eval`.'),
  optimistic_integration: integrationSchema
    .refine((values) => values.eligibility.static_floor <= values.confidence_floor_content, {
      path: ['eligibility', 'static_floor'],
      message: 'must not be above confidence_floor_content',
    })
    .prefault({}),
};

function normalizeMode(value: unknown): unknown {
  if (typeof value === 'boolean') return value ? 'active' : 'off';
  return typeof value === 'string' ? value.trim().toLowerCase() : value;
}
