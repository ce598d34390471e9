import { existsSync } from 'node:fs';
import { getAgent } from '../agents/registry.ts';
import type { Environment } from '../base/environment.ts';
import { toErrorDetails } from '../base/errors.ts';
import type { HomePaths } from '../base/paths.ts';
import type { Context } from '../domain/context.ts';
import type { Problem } from '../domain/run.ts';
import { listOutdatedHooks } from './hooks.ts';
import { type Installation, readInstallation } from './installation.ts';
import { type LauncherName, findMissingLauncherPath } from '../base/launchers.ts';

const SETUP_FIX = 'Run `dream setup`.';
const SCHEDULE_FIX = 'Run `dream schedule install`, unless you start `dream-daily` or `dream schedule run` yourself.';

/** Returns the problems that prevent hooks or scheduled runs from starting. Only reads files, and never throws. */
export function findInstallationProblems({ home }: Pick<Environment, 'home'>): Problem[] {
  try {
    const installation = readInstallation(home);
    return [...findHookProblems(home), ...findScheduleProblems(home, installation)];
  } catch (error) {
    return [{ ...toErrorDetails(error), severity: 'yellow' }];
  }
}

export function findHookProblems(home: HomePaths): Problem[] {
  const { hooks } = readInstallation(home);
  if (hooks.length === 0)
    return [createWarning('hooks_missing', 'No hooks are installed, so no agent receives learnings.', SETUP_FIX)];
  const fileProblems = hooks.flatMap(({ agent, file }) => {
    const { installer, displayName } = getAgent(agent);
    const { isInstalled, disabledBy } = installer.hooks.readStatus(home, file);
    if (!isInstalled) {
      return createWarning('hooks_missing', `Dreaming's hooks are missing from ${file}.`, SETUP_FIX);
    }
    if (disabledBy !== null) {
      return createWarning('hooks_disabled', `${file} disables all hooks.`, `Remove \`${disabledBy}\` from that file.`);
    }
    const untrustedEvents = installer.listUntrustedEvents?.(home, file) ?? [];
    if (untrustedEvents.length === 0) return [];
    return createWarning(
      'hooks_untrusted',
      `${displayName} skips Dreaming's untrusted or disabled hooks in ${file}: ${untrustedEvents.join(', ')}.`,
      `Start \`${agent}\` and trust them when it asks, or under /hooks.`,
    );
  });
  return [...fileProblems, ...findLauncherProblems(home, 'dream-hook', 'hooks_stale', 'The hooks reference')];
}

/** Why the installed hooks cannot enforce a guard or a check, or null if they can. */
export function describeHookProblem(context: Pick<Context, 'home' | 'now' | 'config'>): string | null {
  const [problem] = findHookProblems(context.home);
  if (problem) return `${problem.message} ${problem.fix}`;
  const [outdated] = listOutdatedHooks(context);
  return outdated ? `The hooks in ${outdated.file} are outdated. ${SETUP_FIX}` : null;
}

function findScheduleProblems(home: HomePaths, { schedule }: Installation): Problem[] {
  if (!schedule || !schedule.files.every((file) => existsSync(file))) {
    return [createWarning('not_scheduled', 'No nightly run is scheduled.', SCHEDULE_FIX)];
  }
  return findLauncherProblems(home, 'dream-daily', 'schedule_stale', 'The schedule references');
}

function findLauncherProblems(home: HomePaths, name: LauncherName, code: string, subject: string): Problem[] {
  const missingPath = findMissingLauncherPath(home, name);
  return missingPath ? [createWarning(code, `${subject} ${missingPath}, which does not exist.`, SETUP_FIX)] : [];
}

function createWarning(code: string, message: string, fix: string): Problem {
  return { code, severity: 'yellow', message, fix };
}
