import type { Counts } from '../base/collections.ts';
import type { Activity, Session } from '../domain/activity.ts';
import { type Evidence, type EvidenceKind, type Occurrence, toOccurrence } from '../domain/evidence.ts';
import type { ReplyUsage } from './usage.ts';

/**
 * The result for one byte range of a transcript. Projects and evidence ids are empty, and duplicates not yet removed.
 */
export interface MiningResult {
  evidence: Evidence[];
  activity: Activity[];
  sessions: Map<string, Session>;
  /** The record ids of prompts that are only acknowledgements. */
  acknowledgements: string[];
  /** The record ids of rewound turns, which can be in an earlier byte range. */
  rewoundRecords: string[];
  /** The prompts that the agent wrote, each as the text that its `PromptActivity` would have. */
  agentPrompts: { text: string; at: string }[];
  usage: ReplyUsage;
  pullRequests: string[];
  counts: Counts;
}

export function createMiningResult(): MiningResult {
  return {
    evidence: [],
    activity: [],
    sessions: new Map(),
    acknowledgements: [],
    rewoundRecords: [],
    agentPrompts: [],
    usage: { replies: [], tokens: [] },
    pullRequests: [],
    counts: {},
  };
}

export function createEvidence(kind: EvidenceKind, occurrence: Occurrence, text: string, context: string): Evidence {
  const sightings = [toOccurrence(occurrence)];
  return { id: '', kind, project: '', text, context, own_words: false, sightings };
}
