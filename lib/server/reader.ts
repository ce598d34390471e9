import { join } from 'node:path';
import { getInstallationPath } from '../agents/profiles.ts';
import { HOUR_MS } from '../base/clock.ts';
import type { Environment } from '../base/environment.ts';
import { createHashId } from '../base/hash.ts';
import { getFileRevision, listFileNames } from '../base/read.ts';
import { loadHealthInputs } from '../health/state.ts';
import type { Context } from '../domain/context.ts';
import type { HealthInputs } from '../health/inputs.ts';
import { openContext } from '../config/load.ts';
import { getLauncherPath } from '../base/launchers.ts';
import { getAuditDirectory } from '../runs/audit-directory.ts';
import { readRuns } from '../runs/storage.ts';
import { openStore, type Store } from '../learnings/store.ts';

/** Caches the home's state by revision, since the search field sends a request for each keystroke. */
export class HomeReader {
  readonly environment: Environment;
  #cache: { revision: string; inputs: HealthInputs } | undefined;
  #activationTimes: string[] = [];

  constructor(environment: Environment) {
    this.environment = environment;
  }

  openContext(): Context {
    return openContext(this.environment);
  }

  /** Changes with the files that the page shows, when an activation delay ends, and hourly. */
  computeRevision(): string {
    const { home, now } = this.environment;
    const listPaths = (directory: string): string[] => listFileNames(directory).map((name) => join(directory, name));
    const watchedPaths = [home.store, home.proposals, home.dreams, home.checkLog, getAuditDirectory(home)].flatMap(
      listPaths,
    );
    const fileRevisions = [
      home.config,
      getInstallationPath(home),
      getLauncherPath(home, 'dream-hook'),
      ...watchedPaths,
    ].map((path) => [path, getFileRevision(path)]);
    const time = now();
    const lastActivationTime = this.#activationTimes.findLast((activationTime) => activationTime <= time.toISOString());
    return createHashId(fileRevisions, readRuns(home), lastActivationTime, Math.floor(time.getTime() / HOUR_MS));
  }

  getHealthInputs(): HealthInputs {
    const revision = this.computeRevision();
    if (this.#cache?.revision === revision) return this.#cache.inputs;
    const inputs = loadHealthInputs(this.environment);
    this.#cache = { revision, inputs };
    const pending = inputs.store.transactions.filter((transaction) => inputs.store.isPendingActivation(transaction));
    this.#activationTimes = [
      ...new Set([...this.#activationTimes, ...pending.flatMap((transaction) => transaction.effective_at ?? [])]),
    ].sort();
    return inputs;
  }

  /** Throws on a corrupt journal. The health inputs substitute an empty store, which a listing must not show. */
  getStore(): Store {
    const { store, hasStoreError } = this.getHealthInputs();
    return hasStoreError ? openStore(this.environment) : store;
  }
}
