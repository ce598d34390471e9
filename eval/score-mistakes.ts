// Scores `dream backtest` on a corpus: tsx eval/score-mistakes.ts <corpus directory> [mistakes.json]
// The directory contains claude/<repo>/projects and codex/<repo>/sessions. Each repository is backtested separately.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { execaNode } from 'execa';
import * as z from 'zod';
import { DAY_MS } from '../lib/base/clock.ts';
import { countBy, deduplicateBy } from '../lib/base/collections.ts';
import { readJson } from '../lib/base/json.ts';
import { getPackagePath } from '../lib/base/package-root.ts';
import { listFileNames } from '../lib/base/read.ts';
import type { BacktestResult, BacktestWarning } from '../lib/domain/backtest.ts';

const GRACE_PERIOD_MS = 3 * DAY_MS;
const failureSchema = z.object({ tool_use_id: z.string(), session: z.string(), at: z.string() });
const labelsSchema = z.record(z.string(), z.array(z.object({ mistake: z.string(), failures: z.array(failureSchema) })));
type LabeledFailure = z.infer<typeof failureSchema>;

const [corpusArgument, labelsArgument] = process.argv.slice(2);
if (!corpusArgument) throw new Error('Usage: tsx eval/score-mistakes.ts <corpus directory> [mistakes.json]');
const corpusDirectory = resolve(corpusArgument);
const labelsPath = labelsArgument ?? join(corpusDirectory, 'mistakes.json');
const labels = readJson(labelsPath, labelsSchema, 'Use the format {repo: [{mistake, failures}]}.');
if (!labels) throw new Error(`The labels file ${labelsPath} does not exist. Pass its path as the second argument.`);

const warnings: BacktestWarning[] = [];
const totals = { eligibleCount: 0, warnedCount: 0 };
for (const repository of new Set(['claude', 'codex'].flatMap((agent) => listFileNames(join(corpusDirectory, agent))))) {
  const result = await runBacktest(repository);
  warnings.push(...result.warnings);
  console.log(`${repository}: ${formatPrecision(result.warnings)}`);
  const warnedCallIds = new Set(result.warnings.map(({ tool_use_id }) => tool_use_id));
  for (const { mistake, failures } of labels[repository] ?? []) {
    const eligibleFailures = selectEligibleFailures(failures);
    const warnedCount = eligibleFailures.filter(({ tool_use_id }) => warnedCallIds.has(tool_use_id)).length;
    console.log(`  ${mistake}: warned of ${formatRatio(warnedCount, eligibleFailures.length)}`);
    totals.eligibleCount += eligibleFailures.length;
    totals.warnedCount += warnedCount;
  }
}
console.log(
  `\nLabelled failures warned of: ${formatRatio(totals.warnedCount, totals.eligibleCount)}\nAll: ${formatPrecision(warnings)}`,
);

async function runBacktest(repository: string): Promise<BacktestResult> {
  const userHome = mkdtempSync(join(tmpdir(), 'dream-score-'));
  const env = {
    HOME: userHome,
    PATH: process.env.PATH,
    CLAUDE_CONFIG_DIR: join(corpusDirectory, 'claude', repository),
    CODEX_HOME: join(corpusDirectory, 'codex', repository),
  };
  try {
    const options = { env, extendEnv: false, nodeOptions: [] };
    return JSON.parse(
      (await execaNode(getPackagePath('bin/dream'), ['backtest', '--json'], options)).stdout,
    ) as BacktestResult;
  } finally {
    rmSync(userHome, { recursive: true });
  }
}

/** Returns the `failures` at least `GRACE_PERIOD_MS` after the first failure in the mistake's second session. */
function selectEligibleFailures(failures: readonly LabeledFailure[]): LabeledFailure[] {
  const sortedFailures = failures.toSorted((left, right) => Date.parse(left.at) - Date.parse(right.at));
  const secondSessionFailure = deduplicateBy(sortedFailures, ({ session }) => session)[1];
  return secondSessionFailure
    ? sortedFailures.filter(({ at }) => Date.parse(at) >= Date.parse(secondSessionFailure.at) + GRACE_PERIOD_MS)
    : [];
}

function formatPrecision(backtestWarnings: readonly BacktestWarning[]): string {
  const { failed = 0, hidden_failure = 0 } = countBy(backtestWarnings, ({ outcome }) => outcome);
  const ratioWithHidden = formatRatio(failed + hidden_failure, backtestWarnings.length);
  return `warnings on calls that failed ${ratioWithHidden}; without failures that a pipe hid ${formatRatio(failed, backtestWarnings.length)}`;
}

function formatRatio(numerator: number, denominator: number): string {
  return denominator === 0
    ? '0 of 0'
    : `${numerator} of ${denominator} (${Math.round((100 * numerator) / denominator)}%)`;
}
