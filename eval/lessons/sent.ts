import { sumValues } from '../../lib/base/collections.ts';
import { readQueue } from '../../lib/evidence/queue.ts';
import { parseModelInput, startLabelModel } from './label-model.ts';
import { prepareTrial, runTrialPipeline, type LessonTrial } from './trial.ts';

/** Scores the requests of two pipeline runs. A run without an API key precedes them, to get each turn's mined text. */
export async function scoreSentEvidence(trial: LessonTrial): Promise<object> {
  const { home } = prepareTrial(trial);
  await runTrialPipeline(trial, {});
  const turns = readQueue(home).filter(({ kind }) => kind === 'human_turn');
  const textsByUuid = new Map(
    turns.flatMap(({ text, sightings }) => sightings.map(({ record }) => [record, text] as const)),
  );
  const findLessons = (text: string): string[] =>
    trial.lessons
      .filter(({ uuids }) => uuids.some((uuid) => textsByUuid.get(uuid) === text))
      .map(({ lesson }) => lesson);

  const firstRunBodies = await recordPipelineRequests(trial, findLessons);
  const secondRunBodies = await recordPipelineRequests(trial, findLessons);
  const sentEvidenceByText = Map.groupBy(
    firstRunBodies.flatMap((body) => parseModelInput(body).evidence ?? []),
    ({ text }) => text,
  );
  const labeledUuids = [...new Set(trial.lessons.flatMap(({ uuids }) => uuids))];
  const countSends = (uuid: string): number => sentEvidenceByText.get(textsByUuid.get(uuid) ?? '')?.length ?? 0;
  const characterCount = sumValues(firstRunBodies.map((body) => body.length));
  return {
    labelled_turns: labeledUuids.length,
    sent_once: labeledUuids.filter((uuid) => countSends(uuid) === 1).length,
    sent_more_than_once: labeledUuids.filter((uuid) => countSends(uuid) > 1),
    not_sent: labeledUuids.filter((uuid) => countSends(uuid) === 0),
    human_turns: textsByUuid.size,
    requests: firstRunBodies.length,
    request_characters: characterCount,
    characters_per_human_turn: Math.round(characterCount / textsByUuid.size),
    second_run_requests: secondRunBodies.length,
  };
}

async function recordPipelineRequests(trial: LessonTrial, findLessons: (text: string) => string[]): Promise<string[]> {
  await using model = await startLabelModel(findLessons);
  await runTrialPipeline(trial, model.apiEnv);
  return model.bodies;
}
