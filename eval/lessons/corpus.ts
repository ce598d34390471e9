import { existsSync, mkdtempSync, mkdtempDisposableSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { DreamError, toErrorDetails } from '../../lib/base/errors.ts';
import { readJson } from '../../lib/base/json.ts';
import { labelsSchema, type LessonTrial } from './trial.ts';

export const CORPUS_OPTIONS = { labels: { type: 'string' }, real: { type: 'boolean' } } as const;

interface CorpusArguments {
  values: { labels?: string | undefined; real?: boolean | undefined };
  positionals: string[];
}
type TrialScorer = (trial: LessonTrial) => Promise<object>;

/** Prints the result of `scoreTrial` for each labeled repository as JSON. Sets the exit code after an error. */
export async function printCorpusScores(args: CorpusArguments, scoreTrial: TrialScorer): Promise<void> {
  using tempDirectory = mkdtempDisposableSync(join(realpathSync(tmpdir()), 'dream-score-'));
  try {
    console.log(JSON.stringify(await scoreCorpus(args, tempDirectory.path, scoreTrial), null, 2));
  } catch (error) {
    const { message, fix } = toErrorDetails(error);
    console.error(`${message}\n${fix}`);
    process.exitCode = 1;
  }
}

async function scoreCorpus(
  { values, positionals }: CorpusArguments,
  tempDirectory: string,
  scoreTrial: TrialScorer,
): Promise<Record<string, object>> {
  const corpusDirectory = resolve(positionals[0] ?? '.');
  const labelsPath = values.labels ?? join(corpusDirectory, 'lessons.json');
  const labels = readJson(labelsPath, labelsSchema, 'Pass a file of labeled lessons as --labels.');
  if (!labels)
    throw new DreamError(
      'usage',
      `The labels file ${labelsPath} does not exist.`,
      'Pass the corpus directory, or --labels.',
    );
  if (values.real && !process.env.ANTHROPIC_API_KEY) {
    throw new DreamError(
      'no_api_key',
      '--real requires ANTHROPIC_API_KEY, which is unset or empty.',
      'Set ANTHROPIC_API_KEY.',
    );
  }
  const isExtracted = existsSync(join(corpusDirectory, 'claude'));
  if (!isExtracted) await execa('tar', ['-xJf', join(corpusDirectory, 'transcripts.tar.xz'), '-C', tempDirectory]);

  const scores: Record<string, object> = {};
  for (const [repository, lessons] of Object.entries(labels)) {
    const projectsRoot = join(isExtracted ? corpusDirectory : tempDirectory, 'claude', repository, 'projects');
    const trial: LessonTrial = { lessons, projectsRoot, userHome: mkdtempSync(join(tempDirectory, 'user-')) };
    scores[repository] = await scoreTrial(trial);
  }
  return scores;
}
