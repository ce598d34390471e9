import { takeCorruptRows } from '../base/corrupt-rows.ts';
import { toErrorDetails } from '../base/errors.ts';
import type { StepContext } from '../domain/context.ts';
import { createFailedOutcome } from '../domain/outcome.ts';
import type { Outcome } from '../domain/run.ts';

interface StepModule {
  executeStep(context: StepContext): Outcome | Promise<Outcome>;
}

async function loadStep(name: string): Promise<StepModule> {
  return (await import(`./steps/${name}.ts`)) as StepModule;
}

/** Runs `steps/<name>.ts` in this process. */
export async function runStep(name: string, context: StepContext): Promise<Outcome> {
  const outcome = await captureOutcome(async () => (await loadStep(name)).executeStep(context));
  const { rowCount, messages } = takeCorruptRows();
  if (rowCount === 0) return outcome;
  return { ...outcome, counts: { ...outcome.counts, corrupt_rows: rowCount }, notes: [...outcome.notes, ...messages] };
}

/** Converts an error thrown by `callback` into a failed outcome. */
export async function captureOutcome(callback: () => Outcome | Promise<Outcome>): Promise<Outcome> {
  try {
    return await callback();
  } catch (error) {
    return createFailedOutcome(toErrorDetails(error));
  }
}
