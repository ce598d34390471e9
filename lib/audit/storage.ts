import { join } from 'node:path';
import * as z from 'zod';
import { createHashId } from '../base/hash.ts';
import { parseJson, writeJson } from '../base/json.ts';
import type { HomePaths } from '../base/paths.ts';
import { listFileNames, readText } from '../base/read.ts';
import { type Audit, auditSchema } from '../domain/audit.ts';
import { checkSchema } from '../domain/check.ts';
import type { Context } from '../domain/context.ts';
import { isInScope } from '../projects/scope.ts';
import { getAuditDirectory } from '../runs/audit-directory.ts';

const REPORT_SUFFIX = '.report.json';

/** The model's answer for one passage. A null check was invalid. */
const compiledRuleSchema = z.object({ is_rule: z.boolean(), checks: z.array(checkSchema.nullable()) });
export type CompiledRule = z.infer<typeof compiledRuleSchema>;
const compiledRulesSchema = z.record(z.string(), compiledRuleSchema);
const savedAuditSchema = z.object({ exclusion_hash: z.string(), audit: auditSchema });

type AuditContext = Pick<Context, 'home' | 'config' | 'userHome'>;

/** By `InstructionRule.key`. A corrupt file counts as empty. */
export function readCompiledRules(home: HomePaths, project: string): Map<string, CompiledRule> {
  const parsed = parseJson(readText(getCachePath(home, project, '.checks.json')) ?? '', compiledRulesSchema);
  return new Map(parsed.ok ? Object.entries(parsed.value) : []);
}

export function addCompiledRules(home: HomePaths, project: string, rules: ReadonlyMap<string, CompiledRule>): void {
  writeJson(
    getCachePath(home, project, '.checks.json'),
    Object.fromEntries([...readCompiledRules(home, project), ...rules]),
  );
}

export function saveAudit({ home, config }: AuditContext, audit: Audit): void {
  const saved = { exclusion_hash: createHashId(config.exclude_projects), audit };
  writeJson(getCachePath(home, audit.project, REPORT_SUFFIX), saved);
}

/**
 * The last audit of each project, newest first. Calls no model and reads no transcript. An audit from before a change
 * of `exclude_projects` is omitted, since it may quote an excluded directory.
 */
export function listLastAudits(context: AuditContext): Audit[] {
  const directory = getAuditDirectory(context.home);
  const exclusionHash = createHashId(context.config.exclude_projects);
  return listFileNames(directory, REPORT_SUFFIX)
    .flatMap((name) => {
      const parsed = parseJson(readText(join(directory, name)) ?? '', savedAuditSchema);
      return parsed.ok && parsed.value.exclusion_hash === exclusionHash ? parsed.value.audit : [];
    })
    .filter(({ project }) => isInScope({ ...context, slugs: null }, project))
    .sort((left, right) => right.created_at.localeCompare(left.created_at));
}

function getCachePath(home: HomePaths, project: string, suffix: string): string {
  return join(getAuditDirectory(home), createHashId(project) + suffix);
}
