import { RE2JS } from 're2js';
import * as z from 'zod';
import { toErrorDetails } from '../base/errors.ts';
import { contentSchema, learningTypeSchema } from './learning.ts';
import { matcherSchema } from './matcher.ts';
import { confidenceSchema, projectSchema } from './primitives.ts';

const MAX_FIXTURE_CHARS = 200_000;

const nameSchema = z.string().regex(/^\w[\w-]{0,79}$/, 'must be letters, digits, - or _');
const relativePathSchema = z
  .string()
  .refine(
    (path) => path.split('/').every((part) => !['', '.', '..'].includes(part)),
    'must be a path inside the working directory, such as src/app.js',
  );

export const filesSchema = z.record(z.string(), z.string()).superRefine((files, context) => {
  for (const path of Object.keys(files)) {
    for (const { message } of relativePathSchema.safeParse(path).error?.issues ?? []) {
      context.addIssue({ code: 'custom', path: [path], message });
    }
  }
});
/** File contents by path relative to the working directory. */
export type TaskFiles = z.infer<typeof filesSchema>;

/** Uses RE2, which matches in linear time, because the input is arbitrary agent output. */
export function compileCheckPattern({ pattern, flags }: { pattern: string; flags: string }): RE2JS {
  return RE2JS.compile(flags ? `(?${flags})${pattern}` : pattern);
}

const textCheckSchema = z
  .strictObject({
    id: nameSchema,
    kind: z.enum(['regex', 'not_regex']),
    path: relativePathSchema,
    pattern: z.string().min(1),
    flags: z
      .string()
      .regex(/^[ims]*$/, 'must be made of i, m and s')
      .default(''),
  })
  .superRefine((check, context) => {
    try {
      compileCheckPattern(check);
    } catch (error) {
      context.addIssue({ code: 'custom', path: ['pattern'], message: toErrorDetails(error).message });
    }
  });

const checkSchema = z.discriminatedUnion('kind', [
  z.strictObject({ id: nameSchema, kind: z.literal('file_exists'), path: relativePathSchema }),
  z.strictObject({ id: nameSchema, kind: z.literal('glob_empty'), pattern: relativePathSchema }),
  textCheckSchema,
]);
export type TaskCheck = z.infer<typeof checkSchema>;

const seedSchema = z.strictObject({
  type: learningTypeSchema.default('pattern'),
  content: contentSchema,
  confidence: confidenceSchema.default(8),
  tags: z.array(z.string()).default([]),
  trigger: matcherSchema.nullable().default(null),
  supersedes_previous: z.boolean().default(false),
});

const toolSchema = z
  .string()
  .regex(
    /^(?:Read|Edit|Write|Glob|Grep|Bash\([\w./][^()\n]*\))$/,
    'must be Read, Edit, Write, Glob, Grep, or Bash with its command, such as Bash(npm test)',
  );
/** Claude Code transcripts, by their path from the task's file. */
const corpusSchema = z.array(z.string()).min(1);

const commonFields = {
  id: nameSchema,
  smoke: z.boolean().default(true),
  prompt: z.string().trim().min(1),
  tools: z.array(toolSchema).min(1).default(['Read', 'Edit', 'Write', 'Glob']),
  fixture: z
    .strictObject({ files: filesSchema })
    .refine(
      ({ files }) => Object.values(files).join('').length <= MAX_FIXTURE_CHARS,
      `must contain at most ${MAX_FIXTURE_CHARS} characters`,
    )
    .default({ files: {} }),
  seed_learnings: z.array(seedSchema).default([]),
  /** `recent` is what was integrated, in any project, since the last eval that passed. */
  live_store: z
    .union(
      [z.literal('recent'), z.strictObject({ project: projectSchema })],
      'must be "recent" or {"project": "<name>"}',
    )
    .optional(),
  full_context_facts: z.array(z.string()).optional(),
  criteria: z.array(z.string()).default([]),
  grader: z.strictObject({
    checks: z
      .array(checkSchema)
      .min(1)
      .refine((checks) => new Set(checks.map(({ id }) => id)).size === checks.length, 'each id must be used once'),
  }),
};

export const taskSchema = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.enum(['uplift', 'canary', 'contradiction']), ...commonFields }),
  z.strictObject({
    kind: z.literal('dreamed'),
    ...commonFields,
    transcript_corpus: corpusSchema,
    noise_corpus: corpusSchema,
  }),
]);
export type EvalTask = z.infer<typeof taskSchema>;
export type DreamedTask = Extract<EvalTask, { kind: 'dreamed' }>;
