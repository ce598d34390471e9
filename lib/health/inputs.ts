import type { Config } from '../domain/config.ts';
import type { Proposal } from '../domain/proposal.ts';
import type { Problem } from '../domain/run.ts';
import type { RunCost, SpendSummary } from '../model/spend.ts';
import type { RunHistory } from '../runs/storage.ts';
import type { Store } from '../learnings/store.ts';

/** The loaded state. Health, status and the digest are pure functions of it. */
export interface HealthInputs extends RunHistory {
  now: Date;
  config: Config;
  store: Store;
  /** Set if the journal is unreadable. `store` and `pending` are then empty. */
  hasStoreError: boolean;
  proposals: Proposal[];
  pending: Proposal[];
  spend: SpendSummary;
  /** Keyed by run id. */
  runCosts: Record<string, RunCost>;
  /** Problems detected while loading the other fields, such as an unreadable config file. */
  problems: Problem[];
}
