import { DAY_MS } from '../../lib/base/clock.ts';
import { countBy, type Counts, sumValues } from '../../lib/base/collections.ts';
import { type EnvironmentVariables, resolveEnvironment } from '../../lib/base/environment.ts';
import { readQueue } from '../../lib/evidence/queue.ts';
import { getRequestName, parseModelInput, startLabelModel } from '../lessons/label-model.ts';
import type { LessonTrial } from '../lessons/trial.ts';
import { openStore } from '../../lib/learnings/store.ts';
import { readHistory } from './history.ts';
import { ReplayInstallation } from './installation.ts';
import { RequestRecorder } from './requests.ts';
import { type Restatement, RestatementTracker } from './restatements.ts';

export interface ReplayOptions {
  /** The variables that reach a real model, or null for the stand-in. */
  apiEnv: EnvironmentVariables | null;
  isNightlyOnly: boolean;
}

export interface ReplayScore {
  human_turns: number;
  /** Labeled turns that are absent from the history, or that the reader does not attribute to the user. */
  unmatched_labels: string[];
  characters_per_human_turn: number;
  requests: Record<string, { count: number; characters: number }>;
  outcomes: Counts;
  outcomes_across_sessions: Counts;
  learnings: number;
  nightly_problems: Counts;
  restatements: Restatement[];
}

export async function scoreReplay(trial: LessonTrial, { apiEnv, isNightlyOnly }: ReplayOptions): Promise<ReplayScore> {
  await using labelModel = apiEnv ? null : await startLabelModel((text) => findQueuedLessons(trial, text));
  using recorder = new RequestRecorder();
  const installation = new ReplayInstallation(trial.userHome, { ...apiEnv, ...labelModel?.apiEnv }, isNightlyOnly);
  const tracker = new RestatementTracker(trial.lessons);
  for (const invocation of readHistory(trial.projectsRoot, installation.checkout)) {
    await installation.advanceClock(invocation.timeMs);
    const output = await installation.invokeHook(invocation);
    tracker.recordInvocation(installation.getEnvironment(), invocation, output);
  }
  // The last night sends what is still queued, so that every turn's cost is counted.
  await installation.advanceClock(installation.getEnvironment().now().getTime() + DAY_MS);

  const { restatements, turns } = tracker;
  const bodies = recorder.getBodies();
  const bodiesByName = Map.groupBy(bodies, (body) => getRequestName(parseModelInput(body)));
  const problems = installation.nights.flatMap(({ steps }) => steps.flatMap((step) => step.problems));
  return {
    human_turns: turns.size,
    unmatched_labels: trial.lessons.flatMap(({ uuids }) => uuids.filter((uuid) => !turns.has(uuid))),
    characters_per_human_turn: Math.round(countCharacters(bodies) / turns.size),
    requests: Object.fromEntries(
      bodiesByName
        .entries()
        .map(([name, group]) => [name, { count: group.length, characters: countCharacters(group) }]),
    ),
    outcomes: countOutcomes(restatements),
    outcomes_across_sessions: countOutcomes(restatements.filter(({ crosses_sessions }) => crosses_sessions)),
    learnings: openStore(installation.getEnvironment()).listHeads().length,
    nightly_problems: countBy(problems, ({ code }) => code),
    restatements,
  };
}

/** Evidence stays in the queue until its map request is answered. */
function findQueuedLessons({ lessons, userHome }: LessonTrial, text: string): string[] {
  const records = readQueue(resolveEnvironment({ HOME: userHome }).home)
    .filter((item) => item.kind === 'human_turn' && item.text === text)
    .flatMap(({ sightings }) => sightings.map(({ record }) => record));
  return lessons.filter(({ uuids }) => uuids.some((uuid) => records.includes(uuid))).map(({ lesson }) => lesson);
}

function countOutcomes(restatements: readonly Restatement[]): Counts {
  return countBy(restatements, ({ outcome }) => outcome);
}

function countCharacters(bodies: readonly string[]): number {
  return sumValues(bodies.map((body) => body.length));
}
