import * as z from 'zod';
import { consolidationSettings } from './config/consolidation.ts';
import { integrationSettings } from './config/integration.ts';
import { modelSettings } from './config/model.ts';
import { recallSettings } from './config/recall.ts';
import { syncSettings } from './config/sync.ts';
import { projectSchema } from './primitives.ts';

export const configSchema = z.strictObject({
  enabled: z.boolean().default(true).describe('False stops mining and analysis.'),
  scopes: z.array(projectSchema).default([]).describe('The only projects to mine. Empty means all.'),
  exclude_projects: z
    .array(projectSchema)
    .default([])
    .describe(
      'Projects that are never mined, each as a project name, directory name, `owner/repo`, remote URL or path.',
    ),
  learn_between_nights: z
    .boolean()
    .default(false)
    .describe(
      'True lets the hooks start `dream learn` after each turn. With a model, turns are then sent during the day.',
    ),
  ...modelSettings,
  ...integrationSettings,
  ...recallSettings,
  ...syncSettings,
  ...consolidationSettings,
  queue_max_mb: z
    .number()
    .positive()
    .default(25)
    .describe('The size to which each night reduces the queue of unread evidence.'),
  step_timeout_seconds: z.number().positive().max(86_400).default(3600).describe('The timeout of each step.'),
  retention_gzip_days: z.int().min(1).default(30).describe('Reports and logs are compressed at this age.'),
  retention_delete_days: z.int().min(1).default(60).describe('Reports, logs and run records are deleted at this age.'),
});
export type Config = z.infer<typeof configSchema>;
