import * as z from 'zod';
import { countBy, deduplicateBy, sumValues } from '../base/collections.ts';
import type { CallActivity } from '../domain/activity.ts';
import type { Config } from '../domain/config.ts';
import type { Problem } from '../domain/run.ts';
import { getCommands } from '../evidence/fixes.ts';
import { getCommandHead, isIncidental } from '../evidence/programs.ts';
import { countSpareTokens } from '../model/context-size.ts';
import type { Model } from '../model/model.ts';
import { computeCost, type Price } from '../model/prices.ts';
import { loadPrompt } from '../model/prompt.ts';
import { type BackendRequest, estimateInputTokens, type ModelRequest } from '../model/request.ts';
import { MALFORMED_CHECK, modelCheckSchema, parseModelCheck } from '../proposals/model-check.ts';
import type { InstructionRule } from './rules.ts';
import type { CompiledRule } from './storage.ts';

const MAX_PASSAGES_PER_REQUEST = 60;
const MAX_CHECKS_PER_RULE = 3;
const MAX_COMMANDS = 40;
const MAX_COMMAND_CHARS = 60;
const RECENT_CALL_COUNT = 5000;
const CITATION_ID_CHARS = 8;
// Assumed for the estimate. The spending caps do not depend on them.
const OUTPUT_TOKENS_PER_PASSAGE = 45;
const THINKING_TOKENS = 1500;

const responseSchema = z.object({
  passages: z.array(
    z.object({ id: z.string(), is_rule: z.boolean(), checks: z.array(modelCheckSchema.catch(MALFORMED_CHECK)) }),
  ),
});
type CompileResponse = z.infer<typeof responseSchema>;

type RuleText = Pick<InstructionRule, 'key' | 'heading' | 'text'>;

/** The input of one request. */
export interface CompileBatch {
  rules: RuleText[];
  commands: string[];
}

export interface CompileResult {
  costUsd: number;
  problems: Problem[];
}

/** The programs and subcommands that `calls` run most often, without their arguments. */
export function listCommonCommands(calls: readonly CallActivity[]): string[] {
  const heads = calls
    .filter(({ tool, outcome }) => tool === 'Bash' && outcome === 'ok')
    .sort((left, right) => left.at.localeCompare(right.at))
    .slice(-RECENT_CALL_COUNT)
    .flatMap((call) => getCommands(call))
    .flatMap(({ argv }) => (isIncidental(argv) ? [] : getCommandHead(argv).join(' ')))
    .filter((head) => head.length <= MAX_COMMAND_CHARS);
  return Object.entries(countBy(heads, (head) => head))
    .sort(([, left], [, right]) => right - left)
    .slice(0, MAX_COMMANDS)
    .map(([head]) => head);
}

/** Halves `batch` until each part fits in one request. */
export function splitBatch(batch: CompileBatch, config: Config): CompileBatch[] {
  const { length } = batch.rules;
  if (length <= 1) return length === 0 ? [] : [batch];
  const isFitting =
    length <= MAX_PASSAGES_PER_REQUEST && countSpareTokens(createCompileRequest(batch, config), config) >= 0;
  return isFitting ? [batch] : halveBatch(batch).flatMap((half) => splitBatch(half, config));
}

export function createCompileRequest(
  { rules, commands }: CompileBatch,
  { reduce_model }: Pick<Config, 'reduce_model'>,
): ModelRequest<CompileResponse> {
  const passages = rules.map((rule) => ({ id: getCitationId(rule), heading: rule.heading, text: rule.text }));
  const prompt = loadPrompt('audit');
  return {
    name: 'audit',
    model: reduce_model,
    prompt,
    input: { commands, passages },
    schema: responseSchema,
    skipCache: true,
  };
}

export function estimateCompileCost(request: BackendRequest, passageCount: number, price: Price): number {
  const outputTokens = Math.min(request.maxTokens, THINKING_TOKENS + passageCount * OUTPUT_TOKENS_PER_PASSAGE);
  return computeCost(price, { inputTokens: estimateInputTokens(request), outputTokens });
}

/** `onCompiled` receives the rules of each response as it arrives, so that an interruption loses no paid answer. */
export async function compileBatches(
  batches: readonly CompileBatch[],
  model: Model,
  config: Pick<Config, 'reduce_model'>,
  onCompiled: (rules: Map<string, CompiledRule>) => void,
): Promise<CompileResult> {
  const compileBatch = async (batch: CompileBatch): Promise<CompileResult> => {
    const result = await model.sendRequest(createCompileRequest(batch, config));
    if (result.kind === 'success') onCompiled(parseCompileResponse(result.value, batch.rules));
    const { costUsd, problems } =
      result.kind === 'truncated' && batch.rules.length > 1
        ? await compileBatches(halveBatch(batch), model, config, onCompiled)
        : { costUsd: 0, problems: result.kind === 'success' ? [] : [result.problem] };
    return { costUsd: result.cost_usd + costUsd, problems };
  };
  const results = await Promise.all(batches.map(compileBatch));
  return {
    costUsd: sumValues(results.map(({ costUsd }) => costUsd)),
    problems: deduplicateBy(
      results.flatMap(({ problems }) => problems),
      ({ code }) => code,
    ),
  };
}

/** An unknown id is ignored, and a rule that `response` omits stays uncompiled. */
function parseCompileResponse(response: CompileResponse, rules: readonly RuleText[]): Map<string, CompiledRule> {
  const answersById = Map.groupBy(response.passages, ({ id }) => id);
  return new Map(
    rules.flatMap((rule): [string, CompiledRule][] => {
      const answers = answersById.get(getCitationId(rule))?.filter(({ is_rule }) => is_rule);
      if (!answers) return [];
      const parsedChecks = answers.flatMap(({ checks }) => checks.map(parseModelCheck));
      const checks = deduplicateBy(parsedChecks, (check) => JSON.stringify(check)).slice(0, MAX_CHECKS_PER_RULE);
      return [[rule.key, { is_rule: answers.length > 0, checks }]];
    }),
  );
}

function halveBatch({ rules, commands }: CompileBatch): CompileBatch[] {
  const middle = Math.ceil(rules.length / 2);
  return [rules.slice(0, middle), rules.slice(middle)].map((half) => ({ rules: half, commands }));
}

function getCitationId({ key }: RuleText): string {
  return `r${key.slice(0, CITATION_ID_CHARS)}`;
}
