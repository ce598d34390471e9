import { existsSync } from 'node:fs';
import type { HookAdapter } from '../agents/agent.ts';
import type { Environment } from '../base/environment.ts';
import { findRepository } from '../projects/repository.ts';
import { openProjectRegistry } from '../projects/registry.ts';
import { type ExportedEntry, parseExportedEntries } from '../text/export-block.ts';
import { isQuestion } from '../triggers/checks/approval.ts';
import { type CandidateContext, findCandidates } from './candidates.ts';
import { findRefusals } from './checks/refusals.ts';
import type { CheckSession } from './checks/session.ts';
import { type CheckStateStore, openCheckState } from './checks/state.ts';
import { trackPlan, trackPrompt, trackResult } from './checks/track.ts';
import { finishTurn } from './checks/turn-end.ts';
import { type ExportCorrection, type ExportStatus, getExportStatus } from './exported.ts';
import { tryWrite } from './files.ts';
import { readFirstCwd } from './first-cwd.ts';
import { frameLearnings, MAX_OUTPUT_BYTES, countOutputBytes, selectWithinBudget } from './frame.ts';
import { loadIndex } from './load-index.ts';
import { logCheckAction, logDelivery } from './log.ts';
import type { HookEvent, HookResponse } from '../agents/hook-event.ts';
import type { IndexedLearning, RecallIndex } from './recall-index.ts';
import { createNotice } from './notices.ts';
import { type Announcer, openAnnouncer } from './announcements.ts';
import {
  getStartKey,
  getStartSeq,
  hasStartKey,
  type SelectedLearning,
  selectLearnings,
  truncateEvent,
} from './select.ts';
import { type DeliveredSet, openDeliveredSet } from './delivered-set.ts';
import { restrictToLocation } from './location.ts';

type DeliveryEvent = Exclude<HookEvent, { kind: 'stop' }>;

interface SessionState {
  index: RecallIndex;
  deliveredSet: DeliveredSet;
  announcer: Announcer;
  refusals: SelectedLearning[];
  /** Memoized. */
  readExportStatus: () => ExportStatus;
}

const INTRODUCTIONS: Record<DeliveryEvent['kind'], string> = {
  start: 'Dreaming has learned the following about working here.',
  prompt: 'The following may bear on this request.',
  result: 'The following may bear on the call that just ran.',
  call: 'This call was not run, so that you read the following first. If it is right after all, make the same call again and it will pass.',
};

/** Returns the response to `event`, and logs the learnings in it as delivered. */
export async function handleHookEvent(
  environment: Environment,
  event: HookEvent,
  adapter: Pick<HookAdapter, 'readInstructions'>,
): Promise<HookResponse> {
  if (event.kind !== 'prompt' || !event.isContextCleared) return respondToEvent(environment, event, adapter, {});
  const startEvent: HookEvent = { ...event, kind: 'start', isContextCleared: true, shouldShowNotice: false };
  return respondToEvent(environment, event, adapter, await respondToEvent(environment, startEvent, adapter, {}));
}

/** The response includes `earlierResponse`, within the same output limit. */
async function respondToEvent(
  environment: Environment,
  rawEvent: HookEvent,
  adapter: Pick<HookAdapter, 'readInstructions'>,
  earlierResponse: HookResponse,
): Promise<HookResponse> {
  const { home } = environment;
  if (!existsSync(home.root)) return {};
  const event = truncateEvent(rawEvent);
  let checkState: CheckStateStore | undefined;
  const openState = (): CheckStateStore => (checkState ??= openCheckState(home, event.session));
  const isAnyDue = (): boolean =>
    openState()
      .listStates()
      .some(({ isDue }) => isDue);
  if (event.kind === 'stop' && (event.isSessionEnd || !(isQuestion(event.message ?? '') || isAnyDue()))) return {};
  const projects = openProjectRegistry(home);
  const firstCwd = (event.transcriptPath && readFirstCwd(event.transcriptPath)) || event.cwd;
  const { project } = projects.getIdentity(firstCwd);
  // A worktree may be removed before it is mined, so its repository is recorded while it exists.
  if (event.cwd !== firstCwd) tryWrite(() => findRepository(event.cwd) && projects.getIdentity(event.cwd));
  tryWrite(() => projects.save());
  const deliveredSet = openDeliveredSet(home, event.session, event.subagent);
  const announcer = openAnnouncer(home, event.isInteractive);
  let exportedEntries: ExportedEntry[] | undefined;
  const candidateContext: CandidateContext = {
    readExportedEntries: () =>
      (exportedEntries ??= adapter
        .readInstructions(environment, event.cwd, event.subagentType)
        .flatMap(({ text }) => parseExportedEntries(text))),
    readUnattendedKeys: () => announcer.readUnattendedKeys(),
    readStartSeq: () => getStartSeq(deliveredSet.readKeys()),
  };
  const candidateIndex = await loadIndex(environment, project, (file) => findCandidates(event, candidateContext, file));
  const index = restrictToLocation(candidateIndex, event, firstCwd);
  const checkSession: CheckSession = {
    index,
    openState,
    logAction: (entry) => logCheckAction(environment, { session: event.session, project, ...entry }),
  };
  if (event.kind === 'stop') {
    trackPlan(event.message ?? '', checkSession);
    return { continuation: finishTurn(event.canContinue ?? false, checkSession) };
  }
  if (event.kind === 'prompt') trackPrompt(event.text, checkSession);
  if (event.kind === 'result') await trackResult(event, checkSession);
  if (event.kind === 'result' && event.isSuccess) return {};
  const refusals = event.kind === 'call' ? await findRefusals(event, checkSession, deliveredSet) : [];
  let exportStatus: ExportStatus | undefined;
  const readExportStatus = (): ExportStatus =>
    (exportStatus ??= getExportStatus(candidateContext.readExportedEntries(), index));
  if (event.kind === 'start') {
    if (event.isContextCleared) deliveredSet.reset();
    deliveredSet.claim([getStartKey(index), ...readExportStatus().exported.values().map(getExportKey)]);
  }
  const notice: HookResponse =
    event.kind === 'start' && event.shouldShowNotice ? createNotice(environment, index) : earlierResponse;
  if (event.kind === 'start' || event.kind === 'prompt')
    notice.message = joinLines(notice.message, announcer.announceChecks(index.checkNotices));
  const session = { index, deliveredSet, announcer, readExportStatus, refusals };
  const { text, learnings, announcement } = await prepareDelivery(event, session, notice);

  for (const refusal of refusals) if (learnings.includes(refusal.learning)) refusal.record();
  logDelivery(environment, { session: event.session, project, event: event.name }, learnings);
  // The agent has these too, so sessions with them must not be measured as sessions without.
  if (event.name === 'SessionStart') {
    logDelivery(environment, { session: event.session, project, event: 'Exported' }, [...readExportStatus().exported]);
  }
  const message = joinLines(notice.message, announcement);
  return event.kind === 'call' ? { message, refusal: text } : { message, context: joinLines(text, notice.context) };
}

/** Selects what fits in the output beside `notice`, and records it as delivered and announced. */
async function prepareDelivery(
  event: DeliveryEvent,
  { index, deliveredSet, announcer, readExportStatus, refusals }: SessionState,
  notice: HookResponse,
): Promise<{ text: string | undefined; learnings: IndexedLearning[]; announcement: string | undefined }> {
  const introduction = INTRODUCTIONS[event.kind];
  const isTurnStart = event.kind === 'start' || event.kind === 'prompt';
  const frameBytes = countOutputBytes(frameLearnings(introduction, []));
  const outputBytes = MAX_OUTPUT_BYTES - countOutputBytes(notice) - frameBytes;
  const maxBytes = Math.min(index.budget_bytes - frameBytes, outputBytes);
  const corrections = isTurnStart ? claimCorrections(readExportStatus().corrections, deliveredSet, maxBytes) : [];
  const replacements = corrections.flatMap(({ replacement }) => replacement ?? []);

  const deliveredKeys = deliveredSet.readKeys();
  // An agent reads its instruction files at the start, so a later export does not reach an open session.
  const hasStarted = hasStartKey(deliveredKeys);
  const isExported = (learning: IndexedLearning): boolean =>
    hasStarted ? deliveredKeys.has(getExportKey(learning)) : readExportStatus().exported.has(learning);
  const selected = await selectLearnings(event, {
    index,
    deliveredKeys,
    isExported,
    refusals,
    maxBytes: maxBytes - countLineBytes(corrections),
  });

  // A learning is deferred if its announcement does not fit.
  const overdue = isTurnStart ? announcer.listOverdue(index.notes, event.kind === 'prompt') : [];
  const countTotalBytes = (): number =>
    countLineBytes([...corrections, ...selected]) +
    countOutputBytes(
      announcer.preview([...overdue, ...replacements, ...selected.map(({ learning }) => learning)]) ?? '',
    );
  while (selected.length > 0 && countTotalBytes() > outputBytes) selected.pop();

  const claimed = claimLearnings(selected, deliveredSet, event.kind === 'call');
  const entries = [...corrections, ...claimed];
  const learnings = [...replacements, ...claimed.map(({ learning }) => learning)];
  const text = entries.length > 0 ? frameLearnings(introduction, entries) : undefined;
  return { text, learnings, announcement: announcer.announce([...overdue, ...learnings]) };
}

function claimCorrections(
  corrections: readonly ExportCorrection[],
  deliveredSet: DeliveredSet,
  maxBytes: number,
): ExportCorrection[] {
  if (corrections.length === 0) return [];
  const deliveredKeys = deliveredSet.readKeys();
  const selected = selectWithinBudget(
    corrections.filter(({ key }) => !deliveredKeys.has(key)),
    Infinity,
    maxBytes,
  );
  const keys = selected.flatMap(({ key, replacement }) => (replacement ? [key, replacement.key] : [key]));
  const claimedKeys = keys.length > 0 ? deliveredSet.claim(keys) : null;
  return selected.filter(({ key }) => claimedKeys?.has(key) ?? true);
}

// A refusal that cannot be recorded would repeat on every retry, and block the call permanently.
function claimLearnings(
  selected: readonly SelectedLearning[],
  deliveredSet: DeliveredSet,
  isRefusal: boolean,
): SelectedLearning[] {
  if (selected.length === 0) return [];
  const claimedKeys = deliveredSet.claim(
    selected.flatMap(({ claim, learning }) => [...new Set([claim, learning.key])]),
  );
  return selected.filter(({ claim }) => claimedKeys?.has(claim) ?? !isRefusal);
}

function getExportKey({ key }: IndexedLearning): string {
  return `exported:${key}`;
}

function countLineBytes(entries: readonly { line: string }[]): number {
  return entries.reduce((total, { line }) => total + countOutputBytes(line), 0);
}

function joinLines(...texts: (string | undefined)[]): string | undefined {
  return texts.filter(Boolean).join('\n') || undefined;
}
