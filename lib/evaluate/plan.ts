import type { Context } from '../domain/context.ts';
import type { Arm } from '../domain/eval-record.ts';
import type { EvalTask } from '../domain/eval-task.ts';
import type { EvalCap } from './budget.ts';
import { RUNS_PER_ARM } from './regression.ts';
import { loadSelectedTasks, loadSuiteTasks } from './tasks.ts';

const DEFAULT_SESSION_CAP_USD = 0.25;
const DEFAULT_SESSION_TIMEOUT_SECONDS = 300;

export interface EvalOptions {
  full?: boolean;
  tasks?: string[];
  runs?: number;
  backbone?: string;
  judgeModel?: string;
  maxBudgetUsd?: number;
  timeoutS?: number;
}

export interface EvalPlan {
  suite: 'smoke' | 'full';
  tasks: EvalTask[];
  runs: number;
  model: string;
  /** Null if the eval has no judge. */
  judgeModel: string | null;
  sessionCapUsd: number;
  sessionTimeoutSeconds: number;
  cap: EvalCap;
  /** The directory of canned sessions and responses, or null for a paid eval. */
  offline: string | null;
  countsForGate: boolean;
}

export function planEval(
  { home, config }: Pick<Context, 'home' | 'config'>,
  options: EvalOptions,
  cap: EvalCap,
  offline: string | null,
): EvalPlan {
  const { full = false, runs = RUNS_PER_ARM } = options;
  return {
    suite: full ? 'full' : 'smoke',
    tasks: options.tasks ? loadSelectedTasks(home, options.tasks) : loadSuiteTasks(home, full),
    runs,
    model: options.backbone ?? config.map_model,
    judgeModel: full && !offline ? (options.judgeModel ?? config.reduce_model) : null,
    sessionCapUsd: options.maxBudgetUsd ?? DEFAULT_SESSION_CAP_USD,
    sessionTimeoutSeconds: options.timeoutS ?? DEFAULT_SESSION_TIMEOUT_SECONDS,
    cap,
    offline,
    // Omitting a failing task with `--tasks` must not open the gate.
    countsForGate: !offline && !options.tasks && runs >= RUNS_PER_ARM,
  };
}

export function listArms({ suite }: EvalPlan): Arm[] {
  return suite === 'full' ? ['baseline', 'treatment', 'full_context'] : ['baseline', 'treatment'];
}
