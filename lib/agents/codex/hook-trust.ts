// Codex runs a hook only if `config.toml` stores the hash of its entry under the entry's event and indexes.
import { realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { computeSha256 } from '../../base/hash.ts';
import type { HomePaths } from '../../base/paths.ts';
import { getEditHookCommand, getHookCommand } from '../command-hooks/installer.ts';
import { readSettings } from '../command-hooks/settings-file.ts';
import { readConfigTable } from './config-file.ts';

const DEFAULT_TIMEOUT_SECONDS = 600;

/** Lists the events on which Codex skips the hook of `home` in the file at `path`, as untrusted or disabled. */
export function listUntrustedEvents(home: HomePaths, path: string): string[] {
  const commands: unknown[] = [getHookCommand(home, 'codex'), getEditHookCommand(home, 'codex')];
  const directory = dirname(path);
  // Codex resolves symlinks in `CODEX_HOME`, but not in its default directory.
  const sourcePaths = [path, join(realpathSync(directory), basename(path))];
  return Object.entries(readSettings(path).hooks ?? {}).flatMap(([event, groups]) =>
    groups.flatMap(({ matcher, hooks = [] }, groupIndex) => {
      const handlerIndex = hooks.findIndex((hook) => commands.includes(hook.command));
      if (handlerIndex < 0) return [];
      const eventName = event.replace(/\B(?=[A-Z])/g, '_').toLowerCase();
      const { async = false, command, statusMessage, timeout = DEFAULT_TIMEOUT_SECONDS } = hooks[handlerIndex] ?? {};
      // The hash covers this JSON with its keys in alphabetical order.
      const handler = { async, command, statusMessage, timeout, type: 'command' };
      const hash = computeSha256(JSON.stringify({ event_name: eventName, hooks: [handler], matcher }));
      const isTrusted = sourcePaths.some((sourcePath) => {
        const key = JSON.stringify(`${sourcePath}:${eventName}:${groupIndex}:${handlerIndex}`);
        const state = readConfigTable(directory, `hooks.state.${key}`);
        return state.trusted_hash === `sha256:${hash}` && state.enabled !== 'false';
      });
      return isTrusted ? [] : [event];
    }),
  );
}
