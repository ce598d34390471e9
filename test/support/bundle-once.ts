import { ensureBundle } from '../../bin/bundle.js';

export async function setup() {
  await ensureBundle();
}
