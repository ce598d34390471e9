import { execFile, execFileSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import * as z from 'zod';
import { sumValues } from '../../lib/base/collections.ts';
import { type Environment, type EnvironmentVariables, resolveEnvironment } from '../../lib/base/environment.ts';
import { readJsonl } from '../../lib/base/jsonl.ts';
import { getPackagePath } from '../../lib/base/package-root.ts';

export interface Timing {
  ms: number;
  /** The user and system time of all Node processes. Absent for another program. */
  cpu_ms?: number;
  /** The peak resident set size of the largest Node process. Absent for another program. */
  peak_mb?: number;
}

/** A temporary HOME with minimal environment variables and no API key. Disposal deletes it. */
export interface BenchmarkFixture extends Environment, Disposable {
  /** Times `program` from spawn to exit. A name that starts with `dream` is resolved in `bin/`. */
  timeProcess(program: string, ...args: string[]): Timing;
  /** Times `dream` with `extraEnv`, without blocking a server that runs in this process. */
  timeDream(args: readonly string[], extraEnv: EnvironmentVariables): Promise<Timing>;
}

const USAGE_SCRIPT = `if (require('worker_threads').isMainThread)
  process.on('exit', () => require('fs').appendFileSync(process.env.HOME + '/usage', JSON.stringify(process.resourceUsage()) + '\\n'))`;
const usageSchema = z.object({ maxRSS: z.number(), userCPUTime: z.number(), systemCPUTime: z.number() });

export function createBenchmarkFixture(): BenchmarkFixture {
  const userHome = realpathSync(mkdtempSync(join(tmpdir(), 'dream-bench-')));
  const usagePath = join(userHome, 'usage');
  writeFileSync(`${usagePath}.cjs`, USAGE_SCRIPT);
  const env = {
    HOME: userHome,
    TMPDIR: userHome,
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    NODE_OPTIONS: `--require=${usagePath}.cjs`,
  };
  const spawnOptions = { cwd: userHome, env, maxBuffer: 2 ** 30 };
  const fixture: BenchmarkFixture = {
    ...resolveEnvironment(env),
    timeProcess(program, ...args) {
      const stopTimer = startTimer(usagePath);
      const executablePath = program.startsWith('dream') ? getPackagePath('bin', program) : program;
      execFileSync(executablePath, args, { ...spawnOptions, stdio: 'pipe' });
      return stopTimer();
    },
    async timeDream(args, extraEnv) {
      const stopTimer = startTimer(usagePath);
      await promisify(execFile)(getPackagePath('bin/dream'), args, { ...spawnOptions, env: { ...env, ...extraEnv } });
      return stopTimer();
    },
    [Symbol.dispose]: () => rmSync(userHome, { recursive: true, force: true }),
  };
  // The first call bundles the sources.
  fixture.timeProcess('dream', '--version');
  return fixture;
}

export function withBenchmarkFixture<T>(callback: (fixture: BenchmarkFixture) => T): T {
  using fixture = createBenchmarkFixture();
  return callback(fixture);
}

/** Returns a function that reports the elapsed time, and the usage that Node processes have appended to `usagePath`. */
function startTimer(usagePath: string): () => Timing {
  rmSync(usagePath, { force: true });
  const startMs = performance.now();
  return () => {
    const ms = Math.round(performance.now() - startMs);
    const usages = readJsonl(usagePath, usageSchema);
    if (usages.length === 0) return { ms };
    const cpuMicroseconds = sumValues(usages.map(({ userCPUTime, systemCPUTime }) => userCPUTime + systemCPUTime));
    const peakKb = Math.max(...usages.map(({ maxRSS }) => maxRSS));
    return { ms, cpu_ms: Math.round(cpuMicroseconds / 1000), peak_mb: Math.round(peakKb / 1024) };
  };
}

export function measureMedian(roundCount: number, measureRound: (round: number) => Timing): Timing {
  const timings = Array.from({ length: roundCount }, (_, round) => measureRound(round)).sort(
    (left, right) => left.ms - right.ms,
  );
  return timings[Math.floor(roundCount / 2)] as Timing;
}
