import { rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import type * as z from 'zod';
import { DAY_MS } from '../base/clock.ts';
import type { Environment } from '../base/environment.ts';
import { computeSha256 } from '../base/hash.ts';
import { parseJson } from '../base/json.ts';
import type { HomePaths } from '../base/paths.ts';
import { listFileNames, readText } from '../base/read.ts';
import { writeFileAtomic } from '../base/write.ts';
import { redactText } from '../text/redact.ts';
import type { BackendRequest } from './request.ts';

const RETENTION_DAYS = 14;
type CacheContext = Pick<Environment, 'home' | 'now'>;

export function computeCacheKey({ model, system, input, schema, effort }: BackendRequest): string {
  return computeSha256(JSON.stringify([model, system, input, schema, effort])).slice(0, 32);
}

/** The model's JSON with each string redacted; redacting `text` itself could break its syntax. Empty if not JSON. */
export function redactResponse(text: string): string {
  try {
    return JSON.stringify(
      JSON.parse(text, (_, value: unknown) => (typeof value === 'string' ? redactText(value) : value)),
    );
  } catch {
    return '';
  }
}

export function getCachedResponse<T>(home: HomePaths, key: string, schema: z.ZodType<T>): T | null {
  const parsed = parseJson(readText(join(getCacheDirectory(home), `${key}.json`)) ?? '', schema);
  return parsed.ok ? parsed.value : null;
}

export function cacheResponse({ home, now }: CacheContext, key: string, json: string): void {
  const path = join(getCacheDirectory(home), `${key}.json`);
  writeFileAtomic(path, json);
  utimesSync(path, now(), now());
}

export function pruneResponseCache({ home, now }: CacheContext): void {
  for (const name of listFileNames(getCacheDirectory(home))) {
    const path = join(getCacheDirectory(home), name);
    const modifiedMs = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (name.endsWith('.json') && now().getTime() - modifiedMs > RETENTION_DAYS * DAY_MS) rmSync(path, { force: true });
  }
}

function getCacheDirectory(home: HomePaths): string {
  return join(home.cache, 'answers');
}
