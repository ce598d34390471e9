import * as z from 'zod';
import { configSchema } from '../../domain/config.ts';
import { getConfigValue } from '../../config/edit.ts';

type JsonSchema = z.core.JSONSchema.JSONSchema;

export const valueSchema = z.union([z.string(), z.number(), z.boolean(), z.null()]);
export type SettingValue = z.infer<typeof valueSchema>;

export interface SettingField {
  key: string;
  group: string;
  label: string;
  description: string;
  type: string;
  choices: string[] | null;
  minimum: number | null;
  maximum: number | null;
  default: SettingValue;
  /** The only `model_backend` under which it has an effect, if there is one. */
  backend: string | null;
}

// Omits settings that name an executable or a module, so that the page cannot cause arbitrary code to run.
const LABELS_BY_GROUP = {
  Mode: {
    'optimistic_integration.enabled': 'Integration',
    'optimistic_integration.dwell_hours': 'Dwell, in hours',
    'optimistic_integration.stated_dwell_hours': 'Dwell of what you stated, in hours',
    enabled: 'Read new transcripts',
    learn_between_nights: 'Learn between nights',
    'consolidation.enabled': 'Consolidate at night',
    guard: 'Guard every learning',
    enforcement: 'Enforce checks',
  },
  Models: {
    model_backend: 'Backend',
    map_model: 'Map model',
    reduce_model: 'Reduce model',
    'consolidation.model': 'Consolidation model',
    model_effort: 'Effort',
    use_batches: 'Use Message Batches',
  },
  Caps: {
    daily_cost_cap_usd: 'Daily cap, in dollars',
    module_budget_usd_30d: '30-day budget, in dollars',
    claude_max_calls: 'Claude Code calls a day',
    claude_max_tokens: 'Claude Code tokens a day',
    codex_max_calls: 'Codex calls a day',
    codex_max_tokens: 'Codex tokens a day',
    'optimistic_integration.max_add_supersede_per_run': 'New learnings a night',
    'optimistic_integration.max_eviction_absolute': 'Retirements a night',
    max_results: 'Learnings a session',
    token_budget: 'Tokens a delivery',
  },
  Thresholds: {
    'optimistic_integration.eligibility.threshold': 'Score to admit',
    'optimistic_integration.confidence_floor_content': 'Confidence floor',
    'optimistic_integration.add_min_sessions': 'Sessions to learn from',
    half_life_days: 'Half-life, in days',
    deprecate_threshold: 'Confidence to deliver',
    'consolidation.min_hours': 'Hours between consolidations',
    'consolidation.min_sessions': 'Sessions between consolidations',
  },
};

const BACKENDS_BY_KEY: Record<string, string> = {
  use_batches: 'api',
  claude_max_calls: 'claude',
  claude_max_tokens: 'claude',
  codex_max_calls: 'codex',
  codex_max_tokens: 'codex',
};

const configJsonSchema: JsonSchema = z.toJSONSchema(configSchema);
const defaults = configSchema.parse({});

/** The settings that the page can edit. Types, ranges and descriptions come from `configSchema`. */
export const SETTING_FIELDS: SettingField[] = Object.entries(LABELS_BY_GROUP).flatMap(([group, labels]) =>
  Object.entries(labels).map(([key, label]) => {
    const propertySchema = key
      .split('.')
      .reduce((section, name) => section.properties?.[name] as JsonSchema, configJsonSchema);
    const nonNullSchema = propertySchema.anyOf?.[0] ?? propertySchema;
    return {
      key,
      group,
      label,
      description: propertySchema.description ?? '',
      type: String([nonNullSchema.type].flat()[0]),
      choices: nonNullSchema.enum?.map(String) ?? null,
      minimum: nonNullSchema.minimum ?? null,
      maximum: nonNullSchema.maximum ?? null,
      default: valueSchema.parse(getConfigValue(defaults, key)),
      backend: BACKENDS_BY_KEY[key] ?? null,
    };
  }),
);
