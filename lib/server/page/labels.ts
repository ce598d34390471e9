import type { Learning, LearningType } from '../../domain/learning.ts';
import type { Matcher } from '../../domain/matcher.ts';
import type { LearningState } from '../../learnings/listing.ts';

export const TYPE_LABELS: Record<LearningType, string> = {
  preference: 'Preference',
  pitfall: 'Pitfall',
  pattern: 'Pattern',
  architecture: 'Architecture',
  tool: 'Tool',
  operational: 'Operational',
};

export const STATE_LABELS: Record<LearningState, string> = {
  live: 'Live',
  dwelling: 'Dwelling',
  faded: 'Faded',
  deprecated: 'Retired',
  superseded: 'Replaced',
  undone: 'Undone',
};

export const STATE_DESCRIPTIONS: Record<LearningState, string | null> = {
  live: null,
  dwelling: 'Agents get it when its dwell ends. Until then, a veto leaves no trace in any session.',
  faded: 'Too little confidence is left, so agents no longer get it.',
  deprecated: 'It was retired, so agents no longer get it.',
  superseded: 'A newer learning took its place.',
  undone: 'It was vetoed or reverted, so agents do not get it.',
};

export const SOURCE_LABELS: Record<Learning['source'], string> = {
  'user-stated': 'Your own words',
  observed: 'Observed in sessions',
  inferred: 'Inferred by a model',
};

export const MATCHER_KIND_LABELS: Record<Matcher['kind'], string> = {
  command_prefix: 'Command starts with',
  path_glob: 'Path matches',
  phrase_set: 'Any of the phrases',
  regex: 'Regular expression',
};

export const HOOK_EVENT_LABELS = new Map(
  Object.entries({
    SessionStart: 'At the start of a session',
    SubagentStart: 'To a subagent',
    UserPromptSubmit: 'With a prompt',
    PostToolUseFailure: 'After a failed call',
    PreToolUse: 'As a guard',
  }),
);
