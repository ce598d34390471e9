import { ulid } from 'ulid';
import { parseSince, createProjectsScope } from './scope.ts';
import { createConsolidationSnapshot } from './snapshot.ts';
import type { StepContext } from '../domain/context.ts';
import { isInScope } from '../projects/scope.ts';
import { createSkippedOutcome } from '../domain/outcome.ts';
import type { Outcome } from '../domain/run.ts';
import { GLOBAL_PROJECT } from '../domain/scope.ts';
import { readSessions } from '../evidence/activity.ts';
import { saveProposals } from '../proposals/storage.ts';
import { openStore } from '../learnings/store.ts';
import { runConsolidation } from './run.ts';
import { toConsolidationOutcome } from './recorder.ts';

/**
 * Runs a consolidation inside the pipeline, which holds the run lock. Its proposals are queued for the integrate step.
 */
export async function runNightlyConsolidation(context: StepContext): Promise<Outcome> {
  const { home, config, slugs } = context;
  const store = openStore(context);
  const knownProjects = new Set([...store.listHeads(), ...readSessions(home)].map(({ project }) => project));
  const projects = [...knownProjects].filter(
    (project) => isInScope(context, project) || (project === GLOBAL_PROJECT && !slugs),
  );
  const scope = createProjectsScope(projects.length < knownProjects.size ? projects : null);
  const since = parseSince(`${config.consolidation.window_days}d`, context.now());
  // The pipeline terminates a step with a process signal, and its run record holds the final state.
  const plan = { id: ulid(), trigger: 'nightly', signal: new AbortController().signal } as const;
  const { diff, record } = await runConsolidation(
    context,
    createConsolidationSnapshot(context, store, scope, since),
    plan,
  );
  if (!context.dryRun) saveProposals(home, diff.proposals);
  const outcome = toConsolidationOutcome(record);
  return record.reason === 'no_canned_response'
    ? createSkippedOutcome(record.reason, { counts: outcome.counts })
    : outcome;
}
