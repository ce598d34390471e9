import * as z from 'zod';
import { activitySchema } from '../lib/domain/activity.ts';
import { candidateSchema } from '../lib/domain/candidate.ts';
import { configSchema } from '../lib/domain/config.ts';
import { deliverySchema } from '../lib/domain/delivery.ts';
import { diffSchema, consolidationRecordSchema } from '../lib/domain/consolidation.ts';
import { evalRecordSchema } from '../lib/domain/eval-record.ts';
import { taskSchema } from '../lib/domain/eval-task.ts';
import { evidenceSchema } from '../lib/domain/evidence.ts';
import { healthSchema } from '../lib/domain/health.ts';
import { learningSchema } from '../lib/domain/learning.ts';
import { proposalSchema } from '../lib/domain/proposal.ts';
import { runSchema } from '../lib/domain/run.ts';
import { transactionSchema } from '../lib/domain/transaction.ts';

const SCHEMAS: Record<string, z.ZodType> = {
  activity: activitySchema,
  candidate: candidateSchema,
  config: configSchema,
  delivery: deliverySchema,
  diff: diffSchema,
  'eval-record': evalRecordSchema,
  'eval-task': taskSchema,
  evidence: evidenceSchema,
  health: healthSchema,
  learning: learningSchema,
  proposal: proposalSchema,
  receipt: consolidationRecordSchema,
  run: runSchema,
  transaction: transactionSchema,
};

export function renderJsonSchemas(): [string, string][] {
  return Object.entries(SCHEMAS).map(([name, schema]) => {
    const json = z.toJSONSchema(schema, { io: 'input', reused: 'ref', override: removeRedundantPattern });
    return [`schemas/${name}.json`, `${JSON.stringify(json, null, 2)}\n`];
  });
}

// For each date `format`, zod also emits an equivalent long `pattern`.
function removeRedundantPattern({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  if (jsonSchema.format) delete jsonSchema.pattern;
}
