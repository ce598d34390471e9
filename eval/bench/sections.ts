import { benchmarkChecks } from './checks.ts';
import { benchmarkCommands } from './commands.ts';
import { benchmarkConsolidation } from './consolidate.ts';
import type { TranscriptSetOptions } from './generate-transcripts.ts';
import {
  benchmarkAnalysis,
  benchmarkBacktest,
  benchmarkDeferredProposals,
  benchmarkFullQueue,
  benchmarkQueueDrain,
} from './growth.ts';
import { benchmarkHooks, type HookTiming } from './hooks.ts';
import { benchmarkLearn } from './learn.ts';
import { checkMaximum, checkMinimum, computeRatio, type TargetResult } from './targets.ts';
import { benchmarkTranscripts } from './transcripts.ts';

/** Prints its tables, and returns the figures that have a target. */
type Section = (corpusDirectory: string | undefined) => TargetResult[] | Promise<TargetResult[]>;

const COLD_MINE = 'step mine, cold';
// The speed of ccusage 20.0.24 on real transcripts, relative to Python parsing every line.
const CCUSAGE_SPEEDUP = 4.2;

export const SECTIONS: Record<string, Section> = {
  hooks() {
    printTable('1,000 learnings', benchmarkHooks(1000, 7));
    const timings = printTable('10,000 learnings', benchmarkHooks(10_000));
    const afterChange = timings.filter(({ name }) => name.endsWith('after a change'));
    // Deleting the cache is no part of normal use.
    const others = timings.filter((timing) => !afterChange.includes(timing) && !timing.name.endsWith('no index'));
    return [
      checkMaximum('First hook after a change, 10,000 learnings (x bare Node)', getMaxRatio(afterChange), 3),
      checkMaximum('Slowest other hook, 10,000 learnings (x bare Node)', getMaxRatio(others), 2),
    ];
  },
  checks() {
    const timings = printTable('100 enforced checks, after 2,000 calls', benchmarkChecks(100, 2000));
    return [checkMaximum('Slowest hook, 100 checks and 2,000 calls (x bare Node)', getMaxRatio(timings), 2)];
  },
  learn() {
    printTable('100 sessions', benchmarkLearn(100));
    const rows = printTable('10,000 sessions', benchmarkLearn(10_000));
    return [
      checkMaximum('learn on one turn, 10,000 sessions (ms)', rows['learn, started by a hook']?.ms, 1000),
      checkMaximum('Stop hook (x bare Node)', computeRatio(rows['Stop hook']?.ms, rows['bare Node']?.ms), 2),
    ];
  },
  backtest() {
    // With 2 missing programs the learnings soon stop growing. With 40 they grow with the history.
    return [2, 40].map((programCount) => {
      const rows = [benchmarkBacktest(90, programCount), benchmarkBacktest(720, programCount)];
      const [small, large] = printTable(`${programCount} missing programs in 10 projects`, rows);
      const figure = `backtest, 8 times the history, ${programCount} missing programs (x CPU)`;
      return checkMaximum(figure, computeRatio(large?.cpu_ms, small?.cpu_ms), 8);
    });
  },
  async analysis() {
    const [small, large] = printTable('12 turns a project', [
      await benchmarkAnalysis(20),
      await benchmarkAnalysis(200),
    ]);
    return [checkMaximum('Analysis, 10 times the projects (x CPU)', computeRatio(large?.cpu_ms, small?.cpu_ms), 10)];
  },
  async 'queue-drain'() {
    const rows = [await benchmarkQueueDrain(3200), await benchmarkQueueDrain(32_000)];
    const [small, large] = printTable('The whole queue', rows);
    const ratio = computeRatio(large?.cpu_ms_per_request, small?.cpu_ms_per_request);
    return [checkMaximum('Draining 10 times the queue (x CPU per request)', ratio, 1)];
  },
  async deferred() {
    const [row] = printTable('An idle night', [await benchmarkDeferredProposals(1000)]);
    return [checkMaximum('Idle night, 1,000 deferred proposals (journal bytes)', row?.journal_bytes_added, 0)];
  },
  'full-queue'() {
    const rows = printTable('150,000 turns and no key', benchmarkFullQueue(150_000));
    return [checkMaximum('Keyless night, 150,000 queued turns (peak MB)', rows.night?.peak_mb, 300)];
  },
  'small-files'() {
    const timings = benchmarkTranscripts(describeInput(200, 10_000), { commands: [COLD_MINE, 'scan'] });
    const rows = printTable('200 MB in 10,000 files', timings);
    return [
      checkMaximum('scan, 10,000 small files (ms)', rows.scan?.ms, 2000),
      checkMinimum("Cold mine, 10,000 small files (x Python's speed)", rows[COLD_MINE]?.speedup, 1.5),
    ];
  },
  transcripts(corpusDirectory) {
    const timings = benchmarkTranscripts(corpusDirectory ?? describeInput(60, 100));
    const rows = printTable(corpusDirectory ?? '60 MB in 100 files', timings);
    return [checkMaximum('A night with nothing new (ms)', rows['idle night']?.ms, 1000)];
  },
  'cold-mine'(corpusDirectory) {
    const title = corpusDirectory ?? '670 MB in 1,000 files';
    const timings = benchmarkTranscripts(corpusDirectory ?? describeInput(670, 1000), { commands: [COLD_MINE] });
    const speedup = printTable(title, timings)[COLD_MINE]?.speedup;
    return [checkMinimum(`Cold mine, ${title} (x Python's speed)`, speedup, CCUSAGE_SPEEDUP)];
  },
};

/** These have no target, and run only if `--only` names them. */
export const OPTIONAL_SECTIONS: Record<string, Section> = {
  'large-file'() {
    const timings = benchmarkTranscripts(describeInput(1000, 1), { commands: [COLD_MINE], roundCount: 1 });
    printTable('1,000 MB in one file', timings);
    return [];
  },
  commands() {
    printTable('1,000 learnings', benchmarkCommands(1000));
    printTable('10,000 learnings', benchmarkCommands(10_000));
    return [];
  },
  consolidate() {
    printTable('No model', [benchmarkConsolidation(10_000), benchmarkConsolidation(100_000)]);
    return [];
  },
};

/** Returns `rows`. */
function printTable<T extends object>(title: string, rows: T): T {
  console.log(title);
  console.table(rows);
  return rows;
}

function describeInput(megabytes: number, files: number): TranscriptSetOptions {
  return { bytes: megabytes * 1e6, files, seed: 77 };
}

function getMaxRatio(timings: readonly HookTiming[]): number {
  return Math.max(...timings.map(({ ratio }) => ratio));
}
