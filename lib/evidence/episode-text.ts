import { parseScript } from '../triggers/shell/commands.ts';
import { getCommandHead } from './programs.ts';
import { isDestructive } from './safety.ts';

/** In the text of an `episode`, separates the failure from its fix. */
export const FIX_LABEL = '\nThen worked: ';

/** The prefix, up to the destructive word, of each destructive command in the fix of `episodeText`. */
export function findDestructiveCommands(episodeText: string): string[] {
  const fix = episodeText.split(FIX_LABEL)[1];
  if (fix === undefined) return [];
  return parseScript(fix)
    .commands.filter(({ text }) => isDestructive(text))
    .map(({ argv }) => {
      const prefixLength = argv.findIndex((_word, index) => isDestructive(argv.slice(0, index + 1).join(' '))) + 1;
      return argv.slice(0, Math.max(prefixLength, getCommandHead(argv).length)).join(' ');
    });
}

/** A queued `episode` may have been mined by a release that did not check its fix. */
export function omitDestructiveFix(episodeText: string): string {
  return findDestructiveCommands(episodeText).length > 0
    ? episodeText.slice(0, episodeText.indexOf(FIX_LABEL))
    : episodeText;
}
