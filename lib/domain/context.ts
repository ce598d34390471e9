import type { Environment } from '../base/environment.ts';
import type { Config } from './config.ts';

export interface Context extends Environment {
  config: Config;
}

export interface StepContext extends Context {
  run: string;
  /** The current UTC day, or the value of `--force-day`. */
  day: string;
  /** The directory of canned responses under `--offline`. */
  offline: string | null;
  /** The projects named by `--slugs`. */
  slugs: string[] | null;
  /** If true, the step writes and sends nothing, and describes its planned effects in the outcome's `notes`. */
  dryRun: boolean;
  /** Set by `dream learn`: steps read only the recent part of the queue and the activity. */
  isIncremental?: boolean;
  /** Set by `dream step`: the queue is read even if it has not changed since the last run. */
  isForced?: boolean;
  /** Reports the progress of a long operation. `message` is shown on a terminal only. */
  progress(message: string): void;
}
