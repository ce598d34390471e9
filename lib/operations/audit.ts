import { existsSync } from 'node:fs';
import type { Environment } from '../base/environment.ts';
import { parseJson } from '../base/json.ts';
import { type Audit, type AuditEstimate, auditSchema } from '../domain/audit.ts';
import type { Context } from '../domain/context.ts';
import { readKnownDirectories } from '../projects/identity.ts';
import { isInScope } from '../projects/scope.ts';
import { getDreamCommand, parseCommandError, readCommandOutput, runChildCommand } from './child-command.ts';

/** The existing directories of the mined projects. For a project with a checkout, only the roots of its checkouts. */
export function listAuditableDirectories(context: Context): string[] {
  const entries = Object.entries(readKnownDirectories(context.home)).filter(
    ([directory, { project }]) => isInScope({ ...context, slugs: null }, project) && existsSync(directory),
  );
  const checkoutProjects = new Set(entries.flatMap(([, { project, checkout }]) => (checkout ? project : [])));
  return entries
    .flatMap(([directory, { project, checkout }]) => (checkout || !checkoutProjects.has(project) ? directory : []))
    .sort();
}

/** Sends nothing to a model. */
export function runAuditEstimateCommand(environment: Environment, directory: string): Promise<AuditEstimate> {
  return readCommandOutput(environment, getDreamCommand('audit', directory, '--dry-run'));
}

export async function runAuditCommand(environment: Environment, directory: string): Promise<Audit> {
  const result = await runChildCommand(environment, getDreamCommand('audit', directory, '--yes'));
  // A partly compiled audit is printed with a nonzero exit code.
  const parsed = parseJson(result.stdout, auditSchema);
  if (!parsed.ok) throw parseCommandError(result);
  return parsed.value;
}
