import { mkdtempSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { DEFAULT_AGENT, getProjectsRoot } from '../agents/registry.ts';
import { formatUtcDay } from '../base/clock.ts';
import {
  type Environment,
  type LocationFlags,
  resolveEnvironment,
  type EnvironmentVariables,
} from '../base/environment.ts';
import { DreamError } from '../base/errors.ts';
import { getPackagePath } from '../base/package-root.ts';
import type { StepContext } from '../domain/context.ts';
import { daySchema } from '../domain/primitives.ts';
import { openContext } from '../config/load.ts';
import { readRuns } from '../runs/storage.ts';

export interface PipelineFlags extends LocationFlags {
  offline?: string | true;
  forceDay?: string;
  slugs?: string;
  dryRun?: boolean;
}

/** The pipeline's flags, validated and resolved. */
export interface PipelineOptions extends Pick<StepContext, 'day' | 'offline' | 'slugs' | 'dryRun'> {
  environment: Environment;
}

export function resolvePipelineOptions(env: EnvironmentVariables, flags: PipelineFlags): PipelineOptions {
  const offline = flags.offline === undefined ? null : resolveResponsesDirectory(flags.offline);
  const projectsRoot =
    flags.projectsRoot ?? (flags.offline === true ? getPackagePath('fixtures/offline/projects') : undefined);
  const home = flags.home ?? (offline ? mkdtempSync(join(tmpdir(), 'dreaming-offline-')) : undefined);
  // An offline run must not depend on the rules in the user's agent directories.
  const isolatedEnv = offline ? { ...env, [DEFAULT_AGENT.directoryVariable]: getPackagePath('fixtures/offline') } : env;
  const userEnvironment = resolveEnvironment(env, { projectsRoot });
  const environment = resolveEnvironment(isolatedEnv, {
    home,
    projectsRoot: offline ? getProjectsRoot(userEnvironment) : projectsRoot,
  });
  const slugs = flags.slugs
    ?.split(',')
    .map((slug) => slug.trim())
    .filter(Boolean);
  if (slugs?.length === 0)
    throw new DreamError(
      'usage',
      `Expected --slugs to list at least one project, got "${flags.slugs}".`,
      'Use the form --slugs shop,blog.',
    );
  const day =
    flags.forceDay === undefined ? formatUtcDay(environment.now()) : parseDayOption('--force-day', flags.forceDay);
  return { environment, day, offline, slugs: slugs ?? null, dryRun: flags.dryRun ?? false };
}

/** The flags with which a step's process resolves the same `PipelineOptions`. */
export function formatPipelineArguments({ environment, day, offline, slugs }: PipelineOptions): string[] {
  return [
    `--home=${environment.home.root}`,
    ...(environment.projectsRoot ? [`--projects-root=${environment.projectsRoot}`] : []),
    `--force-day=${day}`,
    ...(offline ? [`--offline=${offline}`] : []),
    ...(slugs ? [`--slugs=${slugs.join(',')}`] : []),
  ];
}

export function createStepContext(
  { environment, ...options }: PipelineOptions,
  run: string,
  progress: StepContext['progress'],
): StepContext {
  const context = openContext(environment);
  if (options.offline) context.config.optimistic_integration.enabled = 'active';
  return { ...context, ...options, run, progress };
}

/** Canned responses must never advance a real cursor or be written to a real store. */
export function assertOfflineHome({ environment: { home }, offline }: PipelineOptions): void {
  if (!offline || readRuns(home).runs.every((run) => run.offline)) return;
  throw new DreamError(
    'live_home',
    `--offline will not write to ${home.root}, because a live run has used it.`,
    'Omit --home, or pass an empty directory.',
  );
}

export function parseDayOption(optionName: string, text: string): string {
  if (daySchema.safeParse(text).success) return text;
  throw new DreamError(
    'bad_date',
    `Expected ${optionName} to be a date in YYYY-MM-DD format, got "${text}".`,
    'Use the form 2027-01-31.',
  );
}

function resolveResponsesDirectory(flag: string | true): string {
  const directory = flag === true ? getPackagePath('fixtures/offline/responses') : resolve(flag);
  if (statSync(directory, { throwIfNoEntry: false })?.isDirectory()) return directory;
  throw new DreamError(
    'bad_path',
    `Expected --offline to be a directory, got ${directory}.`,
    'Pass a directory of canned responses, or omit the value.',
  );
}
