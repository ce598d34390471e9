import { lstatSync, readFileSync, rmdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../base/environment.ts';
import { getQuotedLauncher } from '../../base/launchers.ts';
import { getPackagePath } from '../../base/package-root.ts';
import { listFileNames, readText } from '../../base/read.ts';
import { writeFileAtomic } from '../../base/write.ts';
import type { AgentEnvironment, SlashCommandPaths } from '../agent.ts';
import { getConfigDirectory } from './directories.ts';

const OWNERSHIP_MARKER = '<!-- Written by `dream setup`. Delete this line to keep your own changes. -->';

export function installSlashCommands(environment: Environment): SlashCommandPaths {
  const result: SlashCommandPaths = { installed: [], kept: [] };
  for (const name of listTemplateNames()) {
    const path = getCommandPath(environment, name);
    const isManaged = readText(path)?.includes(OWNERSHIP_MARKER) ?? true;
    const template = readFileSync(getPackagePath('prompts', 'commands', name), 'utf8');
    const text = template.replaceAll('{{dream}}', () => getQuotedLauncher(environment.home));
    if (isManaged) writeFileAtomic(path, `${text}\n${OWNERSHIP_MARKER}\n`);
    result[isManaged ? 'installed' : 'kept'].push(path);
  }
  return result;
}

export function removeSlashCommands(environment: Environment): string[] {
  const markers = [OWNERSHIP_MARKER, getQuotedLauncher(environment.home)];
  const managedPaths = listTemplateNames()
    .map((name) => getCommandPath(environment, name))
    .filter((path) => markers.every((marker) => readText(path)?.includes(marker)));
  for (const path of managedPaths) rmSync(path);
  const directory = getCommandPath(environment, '');
  if (managedPaths.length > 0 && listFileNames(directory).length === 0 && lstatSync(directory).isDirectory()) {
    rmdirSync(directory);
  }
  return managedPaths;
}

function listTemplateNames(): string[] {
  return listFileNames(getPackagePath('prompts', 'commands'), '.txt');
}

function getCommandPath(environment: AgentEnvironment, templateName: string): string {
  return join(getConfigDirectory(environment), 'commands', templateName.replace(/txt$/, 'md'));
}
