import type { HomePaths } from '../base/paths.ts';
import { openDeliveredSet } from './delivered-set.ts';
import { ANNOUNCEMENT_SET_NAME } from './files.ts';
import { escapeFrameText, formatQuote, parseLineContent } from './frame.ts';
import type { CheckNotice, IndexedLearning } from './recall-index.ts';

const MAX_FULL_ENTRIES = 3;
const MAX_FULL_QUOTE_CHARS = 160;
const MAX_SHORT_QUOTE_CHARS = 60;
const UNATTENDED_KEY_PREFIX = 'unattended:';

/** Shows the user each automatically applied learning once, across all sessions. */
export interface Announcer {
  /** The keys of the learnings that were delivered unattended, and that the user can now be shown. */
  readUnattendedKeys(): Set<string>;
  /** Returns a few of `learnings` that were delivered unattended, or if `includesStated`, that the user recently stated. */
  listOverdue(learnings: readonly IndexedLearning[], includesStated: boolean): IndexedLearning[];
  /** Returns the message that `announce` would return, and records nothing. */
  preview(learnings: readonly IndexedLearning[]): string | undefined;
  /** Returns the message for those of `learnings` that the user has not been shown, and records them. */
  announce(learnings: readonly IndexedLearning[]): string | undefined;
  /** Returns the messages of a few `notices` that the user has not been shown, and records them. */
  announceChecks(notices: readonly CheckNotice[]): string | undefined;
}

/** Unless `isInteractive`, no user sees a message, so announcements are deferred to an interactive session. */
export function openAnnouncer(home: HomePaths, isInteractive: boolean): Announcer {
  const announcedSet = openDeliveredSet(home, ANNOUNCEMENT_SET_NAME, null);
  let recordedKeys: Set<string> | undefined;
  const readKeys = (): Set<string> => (recordedKeys ??= announcedSet.readKeys());
  const isRecorded = (key: string): boolean => readKeys().has(key);
  const filterUnannounced = (learnings: readonly IndexedLearning[]): IndexedLearning[] =>
    [...new Set(learnings)].filter(({ announcement, key }) => announcement && !isRecorded(key));
  return {
    readUnattendedKeys: () =>
      new Set(
        (isInteractive ? [...readKeys()] : [])
          .filter((key) => key.startsWith(UNATTENDED_KEY_PREFIX))
          .map((key) => key.slice(UNATTENDED_KEY_PREFIX.length))
          .filter((key) => !isRecorded(key)),
      ),
    listOverdue: (learnings, includesStated) =>
      filterUnannounced(isInteractive ? learnings : [])
        .filter(
          ({ announcement, key }) =>
            (includesStated && announcement === 'next-prompt') || isRecorded(UNATTENDED_KEY_PREFIX + key),
        )
        .slice(0, MAX_FULL_ENTRIES),
    preview: (learnings) => (isInteractive ? formatAnnouncement(filterUnannounced(learnings)) : undefined),
    announce(learnings) {
      const unannounced = filterUnannounced(learnings);
      const keys = unannounced
        .map(({ key }) => (isInteractive ? key : UNATTENDED_KEY_PREFIX + key))
        .filter((key) => !isRecorded(key));
      const claimedKeys = keys.length > 0 ? announcedSet.claim(keys) : null;
      // If nothing can be recorded, a repeated announcement is better than none.
      return isInteractive
        ? formatAnnouncement(unannounced.filter(({ key }) => claimedKeys?.has(key) ?? true))
        : undefined;
    },
    announceChecks(notices) {
      const unannounced = (isInteractive ? notices : [])
        .filter(({ key }) => !isRecorded(key))
        .slice(0, MAX_FULL_ENTRIES);
      if (unannounced.length === 0) return undefined;
      const claimedKeys = announcedSet.claim(unannounced.map(({ key }) => key));
      return unannounced.flatMap(({ key, message }) => ((claimedKeys?.has(key) ?? true) ? message : [])).join('\n');
    },
  };
}

function formatAnnouncement(learnings: readonly IndexedLearning[]): string | undefined {
  if (learnings.length === 0) return undefined;
  const isFull = learnings.length <= MAX_FULL_ENTRIES;
  const lines = learnings.map(({ id, line }) => {
    const quote = formatQuote(parseLineContent(line), isFull ? MAX_FULL_QUOTE_CHARS : MAX_SHORT_QUOTE_CHARS);
    const escapedId = escapeFrameText(id);
    return isFull ? `Dreaming learned: ${quote} To undo: \`dream veto ${escapedId}\`` : `${escapedId} ${quote}`;
  });
  return [...(isFull ? [] : ['Dreaming learned the following. To undo one: `dream veto ID`']), ...lines].join('\n');
}
