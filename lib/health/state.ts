import { getDaysSince } from '../base/clock.ts';
import type { Environment } from '../base/environment.ts';
import { toErrorDetails } from '../base/errors.ts';
import { writeJson } from '../base/json.ts';
import { listFileNames } from '../base/read.ts';
import { configSchema } from '../domain/config.ts';
import type { Health } from '../domain/health.ts';
import type { Problem } from '../domain/run.ts';
import { getSpendSummary, readRunCosts } from '../model/spend.ts';
import type { HealthInputs } from './inputs.ts';
import { assessHealth } from './assess.ts';
import { findInstallationProblems } from '../install/problems.ts';
import { loadConfig } from '../config/load.ts';
import { readInstallation } from '../install/installation.ts';
import { filterPending, readProposals } from '../proposals/storage.ts';
import { readRuns } from '../runs/storage.ts';
import { openStore, Store } from '../learnings/store.ts';

const UNDELIVERED_DAYS = 7;

/** A read error does not throw: it adds a red entry to `problems`, and the field takes a fallback value. */
export function loadHealthInputs(environment: Environment): HealthInputs {
  const { home } = environment;
  const now = environment.now();
  const problems: Problem[] = [];
  const readOrFallback = <T>(read: () => T, fallback: T): T => {
    try {
      return read();
    } catch (error) {
      problems.push({ ...toErrorDetails(error), severity: 'red' });
      return fallback;
    }
  };
  const config = readOrFallback(() => loadConfig(home), configSchema.parse({}));
  const loadedStore = readOrFallback(() => openStore(environment), null);
  const store = loadedStore ?? new Store([], now);
  const proposals = readOrFallback(() => readProposals(home), []);
  const spend = readOrFallback(() => getSpendSummary({ ...environment, config }), {
    today: 0,
    last_7d: 0,
    last_30d: 0,
    estimated_30d: 0,
    resumes_on: null,
  });
  const runCosts = readOrFallback(() => readRunCosts(home), {});
  const runHistory = readOrFallback(() => readRuns(home), { runs: [], corruptPaths: [] });
  problems.push(...readOrFallback(() => findDeliveryProblems(environment, store), []));
  const pending = loadedStore ? filterPending(proposals, loadedStore) : [];
  return {
    now,
    config,
    store,
    hasStoreError: !loadedStore,
    proposals,
    pending,
    spend,
    runCosts,
    ...runHistory,
    problems,
  };
}

/**
 * Omits `not_scheduled`, since a missing schedule is reported as an overdue run. Hooks that were never installed are
 * reported only if nothing was ever delivered and a proposal was decided more than `UNDELIVERED_DAYS` ago.
 */
function findDeliveryProblems(environment: Environment, store: Store): Problem[] {
  const { home, now } = environment;
  const hasUndeliveredLearnings = (): boolean =>
    listFileNames(home.injectionLog).length === 0 &&
    store
      .listEffectiveTransactions()
      .some(({ decision, at }) => decision && getDaysSince(at, now()) > UNDELIVERED_DAYS);
  const areHooksExpected = readInstallation(home).hooks.length > 0 || hasUndeliveredLearnings();
  return areHooksExpected ? findInstallationProblems(environment).filter(({ code }) => code !== 'not_scheduled') : [];
}

export function getCurrentHealth(environment: Environment): Health {
  return assessHealth(loadHealthInputs(environment));
}

/** Rewrites `state/health.json`, the snapshot that hooks read and pass to `applyHealthAge`. */
export function refreshHealth(environment: Environment): Health {
  const health = getCurrentHealth(environment);
  writeJson(environment.home.health, health);
  return health;
}
