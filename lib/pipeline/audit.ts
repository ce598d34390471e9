import { relative } from 'node:path';
import { AGENTS } from '../agents/registry.ts';
import {
  type CompileBatch,
  compileBatches,
  type CompileResult,
  createCompileRequest,
  estimateCompileCost,
  listCommonCommands,
  splitBatch,
} from '../audit/compile.ts';
import { type AuditedSession, compareWorstFirst, replayRule } from '../audit/replay-rules.ts';
import { createRuleTimeReader } from '../audit/rule-times.ts';
import { type InstructionRule, listNestedInstructionDirectories, readInstructionRules } from '../audit/rules.ts';
import { addCompiledRules, readCompiledRules, saveAudit } from '../audit/storage.ts';
import { formatUtcDay } from '../base/clock.ts';
import { countBy, sumValues } from '../base/collections.ts';
import { DreamError } from '../base/errors.ts';
import type { Audit, AuditEstimate } from '../domain/audit.ts';
import type { Context } from '../domain/context.ts';
import type { Problem } from '../domain/run.ts';
import { isForgottenOccurrence, listForgets } from '../learnings/forgotten.ts';
import { openStore } from '../learnings/store.ts';
import { readTranscriptHistory, type TranscriptHistory } from '../mine/history.ts';
import type { MineContext } from '../mine/transcript-scan.ts';
import { findDestinationPrice, isModelAbsent, resolveDestination } from '../model/destination.ts';
import { summarizeDestination } from '../model/destination-summary.ts';
import { openModel } from '../model/model.ts';
import { createUnknownPriceProblem } from '../model/prices.ts';
import { toBackendRequest } from '../model/request.ts';
import { Exclusion } from '../projects/exclusion.ts';
import { readKnownDirectories } from '../projects/identity.ts';
import { isInScope } from '../projects/scope.ts';
import { readPendingForget } from '../runs/pending-forget.ts';
import { formatCount } from '../text/display.ts';

/** Everything that an audit reads before it calls the model. */
export interface AuditPlan {
  directory: string;
  project: string;
  rules: InstructionRule[];
  sessions: AuditedSession[];
  unauditedDirectories: string[];
  /** The passages that are not cached. */
  batches: CompileBatch[];
  /** Why `batches` cannot be sent, or null. */
  modelProblem: Problem | null;
  readProblems: string[];
  forgetCount: number;
}

const MAX_PASSAGES = 2000;
const NO_MODEL: Pick<Problem, 'message' | 'fix'> = {
  message: 'No model is in use, and an audit needs one to turn your rules into checks.',
  fix: 'Run `dream setup` and choose a Claude Code or Codex login, an API key, or a local OpenAI-compatible server.',
};

/**
 * Reads the instruction files that agents load in `directory`, and its project's transcripts. Writes and sends nothing.
 * With `recompile`, cached passages are compiled again.
 */
export async function planAudit(
  context: MineContext,
  directory: string,
  { recompile = false } = {},
): Promise<AuditPlan> {
  const { config, home, userHome } = context;
  if (readPendingForget(home))
    throw new DreamError('forget_pending', '`dream forget` has not finished.', 'Repeat it, then run the audit again.');
  const exclusion = new Exclusion(config.exclude_projects, readKnownDirectories(home), userHome);
  if (exclusion.hasDirectory(directory)) throw createOutOfScopeError(directory, 'exclude_projects');
  const rules = readInstructionRules(context, directory, exclusion);
  assertPassageCount(rules, directory);

  const forgets = listForgets(openStore(context).transactions);
  const history = await readTranscriptHistory(context);
  const project = history.resolveProject(directory);
  if (!isInScope({ ...context, slugs: null }, project)) throw createOutOfScopeError(directory, 'scopes');
  const activity = history.activity.filter((row) => row.project === project && !isForgottenOccurrence(forgets, row));
  const calls = activity.filter((row) => row.kind === 'call');
  if (calls.length === 0) {
    throw new DreamError(
      'no_sessions',
      `No session of project ${project} has a tool call, so there is nothing to replay its rules over.`,
      `Run the audit in a project in which an agent has worked. Transcripts were read from ${history.roots.join(', ')}.`,
    );
  }
  const compiledRules = readCompiledRules(home, project);
  const newRules = rules.filter(({ key }) => recompile || !compiledRules.has(key));
  const workingDirectories = calls.flatMap((call) => call.directory ?? []);
  const batches =
    newRules.length > 0 ? splitBatch({ rules: newRules, commands: listCommonCommands(calls) }, config) : [];
  return {
    directory,
    project,
    rules,
    sessions: groupSessions({ ...history, activity }),
    unauditedDirectories: listNestedInstructionDirectories(directory, workingDirectories).filter(
      (path) => !exclusion.hasDirectory(path),
    ),
    batches,
    modelProblem: batches.length > 0 ? findModelProblem(context) : null,
    readProblems: history.problems.map(({ message }) => message),
    forgetCount: forgets.length,
  };
}

export function estimateAudit(context: Context, plan: AuditPlan): AuditEstimate {
  const { config, home } = context;
  const { project, rules, batches, modelProblem } = plan;
  const price = findDestinationPrice(context, config.reduce_model);
  const requests = batches.map((batch) => ({
    request: toBackendRequest(createCompileRequest(batch, config), config),
    passageCount: batch.rules.length,
  }));
  const newKeys = new Set(batches.flatMap((batch) => batch.rules.map(({ key }) => key)));
  const newRules = rules.filter(({ key }) => newKeys.has(key));
  const passageCounts = countBy(newRules, ({ sources }) =>
    formatPath(sources[0].path, plan.directory, context.userHome),
  );
  return {
    project,
    files: Object.entries(passageCounts).map(([file, passages]) => ({ file, passages })),
    cached_passages: rules.length - newRules.length,
    destination: modelProblem ? null : summarizeDestination(resolveDestination(context), home).description,
    problem: modelProblem && formatProblem(modelProblem),
    model: config.reduce_model,
    requests: requests.map(({ request }) => request.input),
    estimated_usd:
      price &&
      sumValues(requests.map(({ request, passageCount }) => estimateCompileCost(request, passageCount, price))),
  };
}

/** Compiles the passages that are not cached, replays all checks, and saves the result. Throws if none is compiled. */
export async function runAudit(context: Context, plan: AuditPlan): Promise<Audit> {
  const { directory, project, rules, sessions } = plan;
  const compiledRules = readCompiledRules(context.home, project);
  const isCacheable = (): boolean => listForgets(openStore(context).transactions).length === plan.forgetCount;
  const opened = openModel(context);
  const { costUsd, problems }: CompileResult =
    opened.ok && !plan.modelProblem
      ? await compileBatches(plan.batches, opened.model, context.config, (newRules) => {
          for (const [key, rule] of newRules) compiledRules.set(key, rule);
          if (isCacheable()) addCompiledRules(context.home, project, newRules);
        })
      : { costUsd: 0, problems: plan.modelProblem ? [plan.modelProblem] : [] };
  const uncompiledCount = rules.filter(({ key }) => !compiledRules.has(key)).length;
  if (uncompiledCount > 0 && problems.length === 0) problems.push(createOmissionProblem(uncompiledCount));
  if (uncompiledCount === rules.length && problems[0])
    throw new DreamError(problems[0].code, problems[0].message, problems[0].fix);

  const paths = [...new Set(rules.flatMap(({ sources }) => sources.map(({ path }) => path)))];
  const options = {
    project,
    sessions,
    now: context.now(),
    readRuleTime: await createRuleTimeReader(paths, context.env),
    formatPath: (path: string) => formatPath(path, directory, context.userHome),
  };
  const calls = sessions.flatMap(({ activity }) => activity.filter(({ kind }) => kind === 'call'));
  const times = calls.map(({ at }) => at).sort();
  const audit: Audit = {
    project,
    created_at: options.now.toISOString(),
    files: paths.map(options.formatPath),
    unaudited_directories: plan.unauditedDirectories.map(options.formatPath),
    sessions: sessions.length,
    calls: calls.length,
    first_day: formatUtcDay(times[0] ?? options.now),
    last_day: formatUtcDay(times.at(-1) ?? options.now),
    rules: rules.flatMap((rule) => replayRule(rule, compiledRules.get(rule.key), options)).sort(compareWorstFirst),
    other_passages: rules.filter(({ key }) => compiledRules.get(key)?.is_rule === false).length,
    cost_usd: costUsd,
    problems: [...problems.map(formatProblem), ...plan.readProblems],
  };
  if (isCacheable()) saveAudit(context, audit);
  return audit;
}

function groupSessions({ sessions, activity }: Pick<TranscriptHistory, 'sessions' | 'activity'>): AuditedSession[] {
  const activityBySession = Map.groupBy(activity, ({ session }) => session);
  return sessions.flatMap(({ id, agent, started_at }) => {
    const rows = activityBySession.get(id);
    return rows ? { agent, started_at, activity: rows } : [];
  });
}

function findModelProblem(context: Context): Problem | null {
  const opened = openModel(context);
  if (!opened.ok) return isModelAbsent(opened.problem) ? { ...opened.problem, ...NO_MODEL } : opened.problem;
  const { reduce_model } = context.config;
  return findDestinationPrice(context, reduce_model) ? null : createUnknownPriceProblem(reduce_model);
}

function assertPassageCount({ length }: readonly InstructionRule[], directory: string): void {
  const fileNames = [...new Set(AGENTS.map(({ instructionFileName }) => instructionFileName))].join(' or ');
  if (length === 0)
    throw new DreamError(
      'no_instructions',
      `No agent loads an instruction file with text of yours in ${directory}.`,
      `Run the audit in a project that has a ${fileNames}, or pass its directory.`,
    );
  if (length > MAX_PASSAGES)
    throw new DreamError(
      'too_long',
      `Expected at most ${MAX_PASSAGES} passages in the instruction files of ${directory}, got ${length}.`,
      'Shorten them: every session loads all of that text.',
    );
}

function createOutOfScopeError(directory: string, setting: 'exclude_projects' | 'scopes'): DreamError {
  return new DreamError(
    'out_of_scope',
    `The setting ${setting} leaves out ${directory}, so nothing was sent.`,
    `\`dream config get ${setting}\` shows it.`,
  );
}

function createOmissionProblem(passageCount: number): Problem {
  return {
    code: 'model_bad_answer',
    severity: 'yellow',
    message: `The model's response omitted ${formatCount(passageCount, 'passage')}.`,
    fix: 'Run the audit again. If it persists, choose another reduce_model.',
  };
}

function formatProblem({ message, fix }: Problem): string {
  return `${message} ${fix}`;
}

function formatPath(path: string, directory: string, userHome: string): string {
  if (path.startsWith(`${directory}/`)) return relative(directory, path);
  return path.startsWith(`${userHome}/`) ? `~${path.slice(userHome.length)}` : path;
}
