import { createRequire } from 'node:module';
import { basename, extname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import * as z from 'zod';
import { getPackagePath } from '../base/package-root.ts';
import { DreamError } from '../base/errors.ts';
import { validateValue } from '../base/json.ts';
import type { Context } from '../domain/context.ts';
import { contentSchema, learningTypeSchema } from '../domain/learning.ts';
import { confidenceSchema } from '../domain/primitives.ts';
import { proposalKindSchema } from '../domain/proposal.ts';
import { quoteSchema } from '../domain/quote.ts';
import type { Store } from '../learnings/store.ts';
import { sanitizeText } from '../text/redact.ts';
import { type DetectedDraft, type Detector, createDetectedDraft, mergeLearningContents } from './detector.ts';
import { detectDuplicates } from './detectors/duplicates.ts';
import { detectPatterns } from './detectors/patterns.ts';
import { detectStale } from './detectors/stale.ts';
import { detectVerified } from './detectors/verify.ts';

/** The name that selects the model review in a list of detectors. */
export const REVIEW_DETECTOR = 'review';

// In priority order: if two detectors change one learning, the first wins.
const BUILT_IN_DETECTORS: Detector[] = [
  { name: 'stale', detect: detectStale },
  { name: 'duplicates', detect: detectDuplicates },
  { name: 'patterns', detect: detectPatterns },
  { name: 'verify', detect: detectVerified },
];

const suggestionSchema = z.strictObject({
  kind: proposalKindSchema,
  targets: z.array(z.string()).default([]),
  justification: z.string().min(1).max(1000),
  confidence: confidenceSchema.default(6),
  content: contentSchema.optional(),
  project: z.string().optional(),
  type: learningTypeSchema.optional(),
  category: z.string().optional(),
  evidence: z.array(quoteSchema).default([]),
});
const moduleSchema = z.object({
  default: z.custom<(input: unknown) => unknown>((value) => typeof value === 'function', 'must be a function'),
});

/** Returns the detectors in `names`, or all if `names` is undefined. */
export function selectDetectors(
  { config, home, userHome }: Pick<Context, 'config' | 'home' | 'userHome'>,
  names: readonly string[] | undefined,
): Detector[] {
  const moduleDetectors = config.consolidation.detector_modules.map((path) =>
    createModuleDetector(
      resolve(
        home.root,
        path.replace(/^~(?=\/)/, () => userHome),
      ),
    ),
  );
  const detectors = [...BUILT_IN_DETECTORS, ...moduleDetectors];
  const knownNames = [...detectors.map(({ name }) => name), REVIEW_DETECTOR];
  const duplicateName = knownNames.find((name, index) => knownNames.indexOf(name) !== index);
  if (duplicateName) {
    throw new DreamError(
      'bad_config',
      `Expected unique detector names in consolidation.detector_modules, got "${duplicateName}" twice.`,
      'Rename the file in consolidation.detector_modules.',
    );
  }
  const unknownName = names?.length === 0 ? '' : names?.find((name) => !knownNames.includes(name));
  if (unknownName !== undefined) {
    throw new DreamError(
      'unknown_detector',
      `Expected --detectors to contain known detector names, got "${unknownName}".`,
      `Choose from ${knownNames.join(', ')}.`,
    );
  }
  return detectors.filter(({ name }) => names?.includes(name) ?? true);
}

/** The name is the basename of `path`, so that a load error is reported like any other detector failure. */
function createModuleDetector(path: string): Detector {
  return {
    name: basename(path, extname(path)).toLowerCase(),
    async detect(snapshot) {
      const { learnings, calls, prompts, deliveries, since } = snapshot;
      const { default: detect } = parseModuleValue(await importModule(path), moduleSchema, path);
      const result = await detect(structuredClone({ learnings, calls, prompts, deliveries, since }));
      return parseModuleValue(result, z.array(suggestionSchema), path).map((suggestion) =>
        convertSuggestionToDraft(suggestion, snapshot.store),
      );
    },
  };
}

function parseModuleValue<T>(value: unknown, schema: z.ZodType<T>, path: string): T {
  const parsed = validateValue(value, schema);
  if (parsed.ok) return parsed.value;
  throw new Error(`${path}: ${parsed.problem}`);
}

function convertSuggestionToDraft(suggestion: z.infer<typeof suggestionSchema>, store: Store): DetectedDraft {
  const { kind, confidence, content, type, category, project } = suggestion;
  const targets = suggestion.targets.map((id) => {
    const learning = store.getHead(id);
    if (!learning) throw new Error(`expected targets to contain ids of existing learnings, got "${id}"`);
    return learning;
  });
  const [first, ...others] = targets;
  if (!first && !project) throw new Error(`expected targets or project in a suggestion of kind "${kind}", got neither`);
  const baseContent = first
    ? mergeLearningContents(first, others)
    : { type: 'pattern' as const, category: null, trigger: null, mistake: null };
  return createDetectedDraft(targets, {
    kind,
    confidence,
    project: first?.project ?? project,
    lesson: content
      ? {
          ...baseContent,
          content: sanitizeText(content),
          type: type ?? baseContent.type,
          category: category ? sanitizeText(category) : baseContent.category,
        }
      : null,
    evidence: suggestion.evidence.map((quote) => ({ ...quote, text: sanitizeText(quote.text) })),
    justification: sanitizeText(suggestion.justification),
  });
}

function importModule(path: string): Promise<unknown> {
  const importUrl = createRequire(getPackagePath('package.json'))('./bin/import-module.cjs');
  return importUrl(pathToFileURL(path).href);
}
