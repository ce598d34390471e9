import * as z from 'zod';

const consolidationSchema = z.strictObject({
  enabled: z.boolean().default(true).describe('False stops the nightly step. `dream consolidate` still works.'),
  min_hours: z.int().min(1).max(168).default(24).describe('The minimum hours between nightly consolidations.'),
  min_sessions: z.int().min(1).max(50).default(5).describe('The minimum new sessions between nightly consolidations.'),
  window_days: z
    .int()
    .min(1)
    .max(3650)
    .default(30)
    .describe('How far back corrections, episodes and deliveries count.'),
  retention_days: z.int().min(1).default(90).describe('The files of a consolidation are deleted at this age.'),
  model_review: z.boolean().default(true).describe('Whether the model, if there is one, reviews the learnings.'),
  model: z.string().min(1).nullable().default(null).describe('The model that reviews. Null means reduce_model.'),
  language: z.string().min(1).max(40).default('English').describe("The language of the model's summary."),
  detector_modules: z
    .array(z.string().min(1))
    .default([])
    .describe('JavaScript modules that each add a detector. A relative path is resolved against the home directory.'),
});

export const consolidationSettings = { consolidation: consolidationSchema.prefault({}) };
