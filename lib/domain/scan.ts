import type { Matcher } from './matcher.ts';

export interface OccurrenceSpread {
  projects: string[];
  sessions: number;
  days: number;
  first_day: string | null;
  last_day: string | null;
}

interface RepeatedMistake extends OccurrenceSpread {
  form: string;
  error: string;
  advice: string | null;
  worked: string | null;
  wasted_calls: number;
  trigger: Matcher | null;
  tool_use_ids: string[];
}

export interface ScanResult extends OccurrenceSpread {
  calls: number;
  prompts: number;
  mistakes: RepeatedMistake[];
  retyped: (OccurrenceSpread & { text: string; times: number })[];
}
