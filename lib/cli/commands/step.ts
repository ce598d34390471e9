import { on } from 'node:events';
import { Argument, type Command, Option } from 'commander';
import * as z from 'zod';
import type { StepContext } from '../../domain/context.ts';
import { type PipelineOptions, resolvePipelineOptions, createStepContext } from '../../pipeline/options.ts';
import { PIPELINE_STEPS } from '../../pipeline/plan.ts';
import { captureOutcome, runStep } from '../../pipeline/step.ts';
import type { StepMessage } from '../../pipeline/step-process.ts';
import { formatStepDetails } from '../../reports/steps.ts';
import { defineCommand, printResult, showProgress } from '../command.ts';
import { type PipelineCommandFlags, addPipelineFlags } from '../pipeline-flags.ts';
import { exitWithParent } from '../signals.ts';

interface StepCommandFlags extends PipelineCommandFlags {
  childOf?: string;
}

export function registerCommand(program: Command): void {
  const command = defineCommand(program, {
    usage: 'step',
    summary: 'Run a single step of the nightly pipeline',
    example: 'dream step mine --projects-root ~/old-transcripts',
  });
  addPipelineFlags(command)
    .addArgument(new Argument('<name>', `one of ${PIPELINE_STEPS.join(', ')}`))
    .addOption(new Option('--child-of <run>').hideHelp())
    .action(async (name: string, flags: StepCommandFlags) => {
      const options = resolvePipelineOptions(process.env, flags);
      if (flags.childOf) return serveSteps(options, flags.childOf);
      if (name === 'mine') (await import('../../mine/worker-thread.ts')).prestartWorker();
      const { runSingleStep } = await import('../../pipeline/run-single-step.ts');
      const step = await runSingleStep(options, name, showProgress);
      showProgress('');
      if (step.status === 'failed') process.exitCode = 1;
      printResult(flags, step, () => formatStepDetails(step));
    });
}

/** Runs each step that the parent pipeline requests over IPC. The parent holds the lock and writes the run record. */
async function serveSteps(options: PipelineOptions, runId: string): Promise<void> {
  exitWithParent();
  const sendMessage = (message: StepMessage): unknown => process.send?.(message, undefined, {}, () => {});
  const createContext = (): StepContext => createStepContext(options, runId, (progress) => sendMessage({ progress }));
  for await (const [name] of on(process, 'message', { close: ['disconnect'] })) {
    const outcome = await captureOutcome(() => runStep(z.enum(PIPELINE_STEPS).parse(name), createContext()));
    sendMessage({ outcome, rssBytes: process.memoryUsage.rss() });
  }
  process.exit();
}
