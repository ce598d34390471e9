// Usage: npx tsx eval/simulate-gate.ts
import { simulateGate } from './gate-simulation.ts';

const EVAL_COUNT = 100_000;
const SEED = 2027;
// Pass rate of each check without and with learnings, tasks, checks per task.
const SCENARIOS = [
  [0.8, 0.8, 1, 1],
  [0.8, 0.8, 4, 1],
  [0.8, 0.8, 4, 3],
  [0.8, 0.8, 9, 3],
  [0.5, 0.5, 1, 1],
  [0.5, 0.5, 4, 3],
  [1, 0, 1, 1],
  [0.95, 0.05, 1, 1],
  [0.9, 0.1, 1, 1],
  [0.8, 0, 1, 1],
  [0.8, 0.2, 1, 1],
  [1, 0.5, 1, 1],
] as const;

const formatPercent = (fraction: number): string => `${(100 * fraction).toFixed(2)}%`;
const rows = [];
for (const [baselinePassRate, treatmentPassRate, taskCount, checksPerTask] of SCENARIOS) {
  const { suspectedRate, closedRate, extraSessionsPerEval } = await simulateGate(
    { baselinePassRate, treatmentPassRate, taskCount, checksPerTask },
    EVAL_COUNT,
    SEED,
  );
  const rateColumns = {
    suspected: formatPercent(suspectedRate),
    closed: formatPercent(closedRate),
    'extra sessions': extraSessionsPerEval.toFixed(1),
  };
  rows.push({
    baseline: baselinePassRate,
    treatment: treatmentPassRate,
    tasks: taskCount,
    checks: checksPerTask,
    ...rateColumns,
  });
}
console.table(rows);
