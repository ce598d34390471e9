import type { EvalDependencies } from '../evaluate/dependencies.ts';
import { createHookSettings } from '../agents/command-hooks/installer.ts';
import { CLAUDE_HOOK_OPTIONS } from '../agents/claude/installer.ts';
import { formatEvalEstimate } from '../reports/eval.ts';
import { runCorpusPipeline } from './eval-dreamed.ts';

export const EVAL_DEPENDENCIES: EvalDependencies = {
  createHookSettings: (home, guard) => createHookSettings(home, CLAUDE_HOOK_OPTIONS, guard),
  runCorpusPipeline,
  formatEstimate: formatEvalEstimate,
};
