import type { Cursor, SchemaDrift } from '../domain/cursor.ts';
import type { TranscriptEvent } from '../domain/event.ts';
import type { Problem } from '../domain/run.ts';
import { formatCount } from '../text/display.ts';
import { getTranscriptAgent } from '../agents/registry.ts';
import type { TranscriptFile } from '../agents/transcripts/discover.ts';

// A smaller count can come from an interrupted session.
const MIN_SAMPLE_COUNT = 3;
const DRIFT_DESCRIPTIONS: Record<Exclude<SchemaDrift, 'none'>, string> = {
  no_turns: 'records, but none that is recognized as a turn',
  no_human_turns: "the agent's turns, but no recognized human turn",
  no_results: 'tool calls, but no recognized result',
  no_usage: 'replies, but no token counts',
  unknown_version: 'an unknown format version',
};

/** The number of events of each kind in a transcript. */
export type EventCounts = Record<TranscriptEvent['kind'], number>;

export function createEventCounts(): EventCounts {
  return {
    human: 0,
    other_prompt: 0,
    agent_text: 0,
    call: 0,
    result: 0,
    hook_error: 0,
    usage: 0,
    rewind: 0,
    agent_prompt: 0,
    pr_link: 0,
    unknown_version: 0,
    unknown_record: 0,
  };
}

export function detectSchemaDrift(eventCounts: EventCounts, isInteractive: boolean): SchemaDrift | null {
  if (eventCounts.unknown_version > 0) return 'unknown_version';
  const replyCount = eventCounts.agent_text + eventCounts.call;
  const promptCount = eventCounts.human + eventCounts.other_prompt;
  if (replyCount === 0)
    return eventCounts.usage >= MIN_SAMPLE_COUNT || (promptCount === 0 && eventCounts.unknown_record > 1)
      ? 'no_turns'
      : null;
  if (isInteractive && promptCount === 0) return 'no_human_turns';
  if (eventCounts.call > MIN_SAMPLE_COUNT && eventCounts.result === 0) return 'no_results';
  if (replyCount > MIN_SAMPLE_COUNT && eventCounts.usage === 0) return 'no_usage';
  // A valid subagent transcript does not show whether human turns are still recognized.
  return isInteractive ? 'none' : null;
}

/** Returns one problem per agent whose newest transcripts have schema drift. A newer valid transcript clears it. */
export function listDriftProblems(files: readonly TranscriptFile[], cursors: ReadonlyMap<string, Cursor>): Problem[] {
  const getDrift = (file: TranscriptFile): SchemaDrift | null => cursors.get(file.path)?.drift ?? null;
  const classifiedFiles = files.filter(getDrift).sort((left, right) => right.modified - left.modified);
  return [...Map.groupBy(classifiedFiles, (file) => file.agent)].flatMap(([agent, newestFirst]) => {
    const [newest] = newestFirst;
    const drift = newest && getDrift(newest);
    if (!drift || drift === 'none') return [];
    const firstValidIndex = newestFirst.findIndex((file) => getDrift(file) === 'none');
    const driftedCount = firstValidIndex < 0 ? newestFirst.length : firstValidIndex;
    return {
      code: 'schema_drift',
      severity:
        driftedCount >= MIN_SAMPLE_COUNT && drift !== 'no_usage' && drift !== 'unknown_version' ? 'red' : 'yellow',
      message: `The format of ${getTranscriptAgent(agent).displayName} may have changed: its newest ${formatCount(driftedCount, 'transcript')} cannot be fully read. ${newest.path} has ${DRIFT_DESCRIPTIONS[drift]}.`,
      fix: 'Update Dreaming. It then reads these transcripts again.',
    };
  });
}
