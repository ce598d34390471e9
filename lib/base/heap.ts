import { setFlagsFromString } from 'node:v8';

// These trade CPU time for peak memory until the process exits, so they are for large inputs only.

/** By default the old generation may grow to four times what is in use before it is collected. */
export function limitOldGenerationGrowth(): void {
  setFlagsFromString('--heap-growing-percent=30');
}

/** By default the young generation grows by about 100 MB when many new objects survive. */
export function stopYoungGenerationGrowth(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
}
