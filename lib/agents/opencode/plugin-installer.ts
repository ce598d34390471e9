import { readFileSync, rmSync } from 'node:fs';
import * as z from 'zod';
import { DreamError } from '../../base/errors.ts';
import { parseJson } from '../../base/json.ts';
import { getLauncherPath, writeLauncher } from '../../base/launchers.ts';
import { getPackagePath } from '../../base/package-root.ts';
import type { HomePaths } from '../../base/paths.ts';
import { readText } from '../../base/read.ts';
import { writeFileAtomic } from '../../base/write.ts';
import type { HookInstaller } from '../agent.ts';
import type { PluginSettings } from './plugin.ts';

const SETTINGS_INITIALIZER = /(?<=^const SETTINGS: PluginSettings = ).*(?=;\r?$)/m;
const settingsSchema: z.ZodType<PluginSettings> = z.object({
  launcher: z.string(),
  hasGuard: z.boolean(),
  hasEditHook: z.boolean(),
});

/** Installs a copy of `plugin.ts`, which OpenCode loads without a build step or a config entry. */
export const pluginInstaller: HookInstaller = {
  validateFile,
  readStatus(home, path) {
    const settings = readPluginSettings(home, path);
    const isInstalled = settings !== null;
    return {
      isInstalled,
      hasGuard: settings?.hasGuard ?? null,
      hasEditHook: settings?.hasEditHook ?? false,
      hasTurnEnd: isInstalled,
      disabledBy: null,
    };
  },
  write(home, path, hasGuard, hasEditHook = false) {
    validateFile(path);
    writeLauncher(home, 'dream-hook');
    const settings: PluginSettings = { launcher: getLauncherPath(home, 'dream-hook'), hasGuard, hasEditHook };
    const source = readFileSync(getPackagePath('lib/agents/opencode/plugin.ts'), 'utf8');
    writeFileAtomic(
      path,
      source.replace(SETTINGS_INITIALIZER, () => JSON.stringify(settings)),
    );
  },
  remove(home, path) {
    const isInstalled = readPluginSettings(home, path) !== null;
    if (isInstalled) rmSync(path);
    return isInstalled;
  },
};

function validateFile(path: string): void {
  const text = readText(path)?.trim();
  if (!text || text.includes('// Written by `dream setup`')) return;
  throw new DreamError(
    'plugin_exists',
    `${path} is an OpenCode plugin that Dreaming did not write.`,
    'Rename that file, or pass --no-opencode to `dream setup`.',
  );
}

/** Returns null unless `path` is the plugin of `home`. */
function readPluginSettings(home: HomePaths, path: string): PluginSettings | null {
  const parsed = parseJson(SETTINGS_INITIALIZER.exec(readText(path) ?? '')?.[0] ?? '', settingsSchema);
  return parsed.ok && parsed.value.launcher === getLauncherPath(home, 'dream-hook') ? parsed.value : null;
}
