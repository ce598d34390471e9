import type { Learning } from './learning.ts';

export interface BacktestDelivery {
  tool_use_id: string;
  /** The learning's id. */
  learning: string;
  at: string;
}

export interface BacktestWarning extends BacktestDelivery {
  /** A `hidden_failure` ended with status 0, as behind a pipe, and yet printed the mistake's error. */
  outcome: 'failed' | 'hidden_failure' | 'worked' | 'never_ran';
}

export interface BacktestResult {
  nights: number;
  sessions: number;
  calls: number;
  learnings: Omit<Learning, 'evidence'>[];
  /** Calls that a live trigger fired on before they ran. */
  warnings: BacktestWarning[];
  /** Repeats that no trigger foresaw, and after which the fix would have been given. */
  hints: BacktestDelivery[];
}
