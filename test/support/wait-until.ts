import { vi } from 'vitest';

/** Polls until `condition` returns a truthy value. The timeout is long because it only has to detect a hang. */
export function waitUntil(condition) {
  return vi.waitUntil(condition, { timeout: 120_000, interval: 25 });
}
