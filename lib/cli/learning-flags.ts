import { type Command, InvalidArgumentError, Option } from 'commander';
import type * as z from 'zod';
import { parseJson } from '../base/json.ts';
import { type Check, checkSchema } from '../domain/check.ts';
import { learningTypeSchema } from '../domain/learning.ts';
import { type Matcher, matcherSchema } from '../domain/matcher.ts';
import type { LearningFields } from '../operations/manual-edits.ts';
import type { CommonFlags } from './command.ts';
import { addProjectFlag } from './project-flag.ts';

export interface LearningFlags
  extends CommonFlags,
    Pick<LearningFields, 'type' | 'project' | 'confidence' | 'category'> {
  trigger?: Matcher | 'none';
  mistake?: Matcher | 'none';
  check?: Check | 'none';
  preview?: boolean;
  tag?: string[];
  guard?: 'on' | 'off';
}

export function createTypeOption(): Option {
  return new Option('--type <type>', 'the kind of learning').choices(learningTypeSchema.options);
}

export function addLearningFlags(command: Command): Command {
  return addProjectFlag(
    command.addOption(createTypeOption()),
    'destination',
    'its project; _global applies to every project',
  )
    .option(
      '--trigger <json>',
      'when to deliver it, such as {"kind":"command_prefix","value":"npm install"}, or none',
      parseMatcherOption,
    )
    .option('--mistake <json>', 'the matcher that detects the mistake, in the same format, or none', parseMatcherOption)
    .option(
      '--check <json>',
      'a check to enforce, such as {"kind":"forbid","call":{"kind":"command_prefix","value":"gh pr merge"}}, or none',
      (text) => parseJsonOption(text, checkSchema),
    )
    .option('--preview', 'show what --trigger matches in past calls and prompts, and save nothing')
    .option('--confidence <1-10>', 'its confidence, which determines its rank', Number)
    .option('--category <name>', 'its category')
    .option('--tag <tag>', 'a tag; repeat for more', (tag: string, tags?: string[]) => [
      ...(tags ?? []),
      tag.trim().toLowerCase(),
    ])
    .addOption(new Option('--guard <state>', 'refuse a matching call once').choices(['on', 'off']));
}

export function parseLearningFlags({
  type,
  project,
  confidence,
  category,
  trigger,
  mistake,
  check,
  tag,
  guard,
}: LearningFlags): LearningFields {
  return {
    type,
    project,
    confidence,
    category,
    trigger: trigger === 'none' ? null : trigger,
    mistake: mistake === 'none' ? null : mistake,
    check: check === 'none' ? null : check,
    tags: tag && [...new Set(tag)].sort(),
    guard: guard && guard === 'on',
  };
}

function parseMatcherOption(text: string): Matcher | 'none' {
  return parseJsonOption(text, matcherSchema);
}

function parseJsonOption<T>(text: string, schema: z.ZodType<T>): T | 'none' {
  if (text === 'none') return text;
  const parsed = parseJson(text, schema);
  if (!parsed.ok) throw new InvalidArgumentError(parsed.problem);
  return parsed.value;
}
