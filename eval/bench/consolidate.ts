// Times `dream consolidate` and `dream consolidate apply` without a model, and scores the merges.
// Usage: npm run bench -- --only consolidate
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Environment, resolveEnvironment } from '../../lib/base/environment.ts';
import { createHashId } from '../../lib/base/hash.ts';
import { getPackagePath } from '../../lib/base/package-root.ts';
import type { CallActivity } from '../../lib/domain/activity.ts';
import { diffSchema } from '../../lib/domain/consolidation.ts';
import { addActivity } from '../../lib/evidence/activity.ts';
import { createLearning } from '../../lib/proposals/applier.ts';
import { runTransaction } from '../../lib/learnings/transact.ts';
import { createSeededRandom } from '../random.ts';

export interface ConsolidationBenchmarkResult {
  learnings: number;
  episodes: number;
  run_ms: number;
  apply_ms: number;
  planted: number;
  found: number;
  /** Near-duplicates that must not be merged: they differ by a negation, a number, a name or word order. */
  decoys: number;
  false_merges: number;
  patterns: number;
}

interface GeneratedLearning {
  content: string;
  /** Equal for learnings with the same meaning. */
  equivalenceClass: string;
}

const VOCABULARY_SIZE = 5000;
const DUPLICATE_TRANSFORMS: ((text: string) => string)[] = [
  (text) => `${text.toLowerCase()}!`,
  (text) => ` ${text.replaceAll(' ', '  ')}\r\n`,
  (text) => `Always ${text.toLowerCase()}`,
];
const DECOY_TRANSFORMS: ((text: string) => string)[] = [
  (text) => `Never ${text.toLowerCase()}`,
  (text) => text.replace(/\d+/, (digits) => `${Number(digits) + 1}`),
  (text) => text.replace('staging', 'production'),
  (text) => text.replace('from staging to backup', 'from backup to staging'),
];

/** All learnings are in one project, which is the worst case. Of `learningCount`, 5% are duplicates and 5% decoys. */
export function benchmarkConsolidation(
  learningCount = 10_000,
  episodeCount = learningCount / 2,
): ConsolidationBenchmarkResult {
  const userHome = mkdtempSync(join(tmpdir(), 'dream-bench-'));
  try {
    const env = { HOME: userHome };
    const generatedLearnings = generateLearnings(learningCount);
    seedHome(resolveEnvironment(env), generatedLearnings, episodeCount);
    const timeDream = (...args: string[]): { ms: number; stdout: string } => {
      const startMs = performance.now();
      const options = { env, encoding: 'utf8', maxBuffer: 2 ** 30 } as const;
      const { status, stdout, stderr } = spawnSync(process.execPath, [getPackagePath('bin/dream'), ...args], options);
      if (status !== 0) throw new Error(`Expected "dream ${args.join(' ')}" to exit with 0, got ${status}: ${stderr}`);
      return { ms: Math.round(performance.now() - startMs), stdout };
    };
    // The first call bundles the sources.
    timeDream('--version');
    const consolidation = timeDream('consolidate', '--json');
    const { proposals } = diffSchema.parse(JSON.parse(consolidation.stdout));
    const classesById = new Map(
      generatedLearnings.map(({ equivalenceClass }, index) => [createHashId(index), equivalenceClass]),
    );
    const merges = proposals.filter(({ kind }) => kind === 'merge');
    const correctMergeCount = merges.filter(
      ({ targets }) => new Set(targets.map(({ id }) => classesById.get(id))).size === 1,
    ).length;
    return {
      learnings: learningCount,
      episodes: episodeCount,
      run_ms: consolidation.ms,
      apply_ms: timeDream('consolidate', 'apply', 'latest').ms,
      planted: generatedLearnings.length - new Set(classesById.values()).size,
      found: correctMergeCount,
      decoys: generatedLearnings.filter(({ equivalenceClass }) => equivalenceClass.startsWith('decoy')).length,
      false_merges: merges.length - correctMergeCount,
      patterns: proposals.filter(({ kind }) => kind === 'add').length,
    };
  } finally {
    rmSync(userHome, { recursive: true, force: true });
  }
}

function generateLearnings(count: number): GeneratedLearning[] {
  const random = createSeededRandom(6);
  // Zipf's law, over a vocabulary that does not grow with the store.
  const generateWord = (): string =>
    `${Math.floor(VOCABULARY_SIZE ** random())
      .toString(10)
      .replace(/\d/g, (digit) => 'bcfhklmprt'[Number(digit)] ?? '')}ox`;
  const generatePhrase = (length: number): string => Array.from({ length }, generateWord).join(' ');
  const generatedLearnings: GeneratedLearning[] = [];
  for (let index = 0; generatedLearnings.length < count; index++) {
    const content = `Copy ${generatePhrase(4)} from staging to backup within ${index % 50} minutes, then ${generatePhrase(6 + (index % 25))}.`;
    generatedLearnings.push({ content, equivalenceClass: `${index}` });
    const variantIndex = Math.floor(index / 18);
    if (index % 18 === 0)
      generatedLearnings.push({
        content: DUPLICATE_TRANSFORMS[variantIndex % DUPLICATE_TRANSFORMS.length]?.(content) ?? '',
        equivalenceClass: `${index}`,
      });
    if (index % 18 === 9)
      generatedLearnings.push({
        content: DECOY_TRANSFORMS[variantIndex % DECOY_TRANSFORMS.length]?.(content) ?? '',
        equivalenceClass: `decoy ${index}`,
      });
  }
  return generatedLearnings.slice(0, count);
}

function seedHome(
  environment: Pick<Environment, 'home' | 'now'>,
  generatedLearnings: GeneratedLearning[],
  episodeCount: number,
): void {
  runTransaction(environment, ({ record, now }) => {
    for (const [index, { content }] of generatedLearnings.entries()) {
      const fields = {
        id: createHashId(index),
        project: 'shop',
        type: 'pattern',
        source: 'inferred',
        confidence: 7,
      } as const;
      const after = createLearning({ ...fields, content }, now);
      record({ actor: 'person', op: 'import', project: 'shop', changes: [{ id: after.id, before: null, after }] });
    }
  });
  const now = environment.now();
  const calls = Array.from({ length: episodeCount }, (_, index): CallActivity => {
    const isFailure = index % 5 === 0;
    const occurrence = { record: `r${index}`, session: `s${index}`, at: now.toISOString(), project: 'shop' };
    const input = `make job${Math.floor(index / 50)} RUN=${index}`;
    return {
      kind: 'call',
      ...occurrence,
      tool: 'Bash',
      input,
      outcome: isFailure ? 'failed' : 'ok',
      error: isFailure ? 'Error 2' : null,
    };
  });
  addActivity(environment.home, calls, now);
}
