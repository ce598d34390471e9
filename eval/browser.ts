import { type Browser, chromium } from 'playwright-core';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const EXECUTABLE_NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

/** Launches the executable at CHROMIUM_PATH, or else the first of `EXECUTABLE_NAMES` on PATH. */
export function launchChromium(): Promise<Browser> {
  const directories = (process.env.PATH ?? '').split(delimiter);
  const discoveredPath = EXECUTABLE_NAMES.flatMap((name) => directories.map((directory) => join(directory, name))).find(
    (path) => existsSync(path),
  );
  const executablePath = process.env.CHROMIUM_PATH ?? discoveredPath;
  if (!executablePath)
    throw new Error(
      `Expected one of ${EXECUTABLE_NAMES.join(', ')} on PATH, found none. Install Chromium, or set CHROMIUM_PATH.`,
    );
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}
