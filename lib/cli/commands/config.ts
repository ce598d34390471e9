import type { Command } from 'commander';
import * as z from 'zod';
import type { Environment } from '../../base/environment.ts';
import { DreamError } from '../../base/errors.ts';
import { Exclusion } from '../../projects/exclusion.ts';
import { parseJson } from '../../base/json.ts';
import { HOOK_SETTINGS, syncHooks } from '../../install/hooks.ts';
import { getConfigValue, editConfig } from '../../config/edit.ts';
import { openProjectRegistry } from '../../projects/registry.ts';
import { type CommonFlags, openCliContext, defineCommand, resolveCliEnvironment, printResult } from '../command.ts';
import { findPriceProblem } from '../../model/price-check.ts';
import { assertPricedModels } from '../../operations/model-settings.ts';

export function registerCommand(program: Command): void {
  const parent = program
    .command('config')
    .description('Read and change settings')
    .addHelpText('after', '\nExample:\n  dream config set optimistic_integration.enabled active');

  defineCommand(parent, {
    usage: 'get [key]',
    summary: 'Print one setting, or all of them',
    example: 'dream config get daily_cost_cap_usd',
  }).action((key: string | undefined, flags: CommonFlags) => {
    const { config } = openCliContext(flags);
    const value = key === undefined ? config : getConfigValue(config, key);
    if (value === undefined) {
      throw new DreamError('bad_config', `There is no setting named ${key}.`, '`dream config get` lists the keys.');
    }
    printResult(flags, value, () => formatSettingValue(key ?? '', value));
  });

  defineCommand(parent, {
    usage: 'set <key> <value>',
    summary: 'Change a setting. The value is JSON, or else plain text',
    example: `dream config set exclude_projects '["diary"]'`,
  }).action((key: string, text: string, flags: CommonFlags) => {
    const json = parseJson(text, z.unknown());
    updateSetting(key, json.ok ? json.value : text, flags);
  });

  defineCommand(parent, {
    usage: 'unset <key>',
    summary: 'Reset a setting to its default',
    example: 'dream config unset map_model',
  }).action((key: string, flags: CommonFlags) => updateSetting(key, undefined, flags));
}

function updateSetting(key: string, newValue: unknown, flags: CommonFlags): void {
  const environment = resolveCliEnvironment(flags);
  assertPricedModels(environment, { [key]: newValue });
  const config = editConfig(environment.home, { [key]: newValue });
  if (HOOK_SETTINGS.includes(key)) syncHooks({ ...environment, config });
  const unmatchedEntries = key === 'exclude_projects' ? registerExclusions(environment, config.exclude_projects) : [];
  const value = getConfigValue(config, key) ?? null;
  // Only a warning: the backend must be set before the models that it serves.
  const modelProblem = key === 'model_backend' ? findPriceProblem({ ...environment, config }) : null;
  printResult(flags, { key, value }, () => [
    ...formatAssignments(key, value),
    ...(modelProblem ? [`${modelProblem.message} ${modelProblem.fix}`] : []),
    ...unmatchedEntries.map((entry) => `${JSON.stringify(entry)} matches no project that has been seen so far.`),
  ]);
}

/** Records the directories that `entries` name by path, before a rename can hide them. Returns the unmatched entries. */
function registerExclusions({ home, userHome }: Environment, entries: readonly string[]): string[] {
  const projects = openProjectRegistry(home);
  const exclusion = new Exclusion(entries, projects.known, userHome);
  for (const directory of exclusion.listDirectories()) projects.getIdentity(directory);
  projects.save();
  return exclusion.listUnmatchedEntries([]);
}

function formatSettingValue(key: string, value: unknown): string[] {
  if (isSection(value)) return formatAssignments(key, value);
  return [typeof value === 'string' ? value : JSON.stringify(value)];
}

function formatAssignments(key: string, value: unknown): string[] {
  if (!isSection(value)) return [`${key} = ${JSON.stringify(value)}`];
  return Object.entries(value).flatMap(([name, childValue]) =>
    formatAssignments(key ? `${key}.${name}` : name, childValue),
  );
}

function isSection(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && Object.keys(value).length > 0;
}
