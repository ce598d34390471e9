import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { listTranscriptRoots } from '../agents/profiles.ts';
import { getProjectsRoot } from '../agents/registry.ts';
import type { Environment } from '../base/environment.ts';
import { toErrorDetails } from '../base/errors.ts';
import { ignoreEnoent } from '../base/read.ts';
import type { Problem } from '../domain/run.ts';
import type { Transaction } from '../domain/transaction.ts';
import { resolveDestination } from '../model/destination.ts';
import { findPriceProblem } from '../model/price-check.ts';
import { getSpendSummary } from '../model/spend.ts';
import { formatModelStatus } from '../model/destination-summary.ts';
import { getModelProblems, getModelStatus } from '../model/status.ts';
import { findInstallationProblems } from '../install/problems.ts';
import { countCandidates } from '../evidence/candidates.ts';
import { loadConfig, openContext } from '../config/load.ts';
import { readQueue } from '../evidence/queue.ts';
import { readInstallation } from '../install/installation.ts';
import { formatMcpResult, readMcpServers } from '../install/mcp.ts';
import { readJournals } from '../journal/read.ts';
import { verifyJournals } from '../journal/verify.ts';
import { readMeasurements } from '../recurrence/measurements.ts';
import { readProposals } from '../proposals/storage.ts';
import { readShadowLog } from '../proposals/shadow-log.ts';
import { openStore } from '../learnings/store.ts';
import { describeOutdatedBlocks } from './exported-blocks.ts';

export interface DoctorFinding {
  message: string;
  fix: string;
}

export interface DoctorCheck {
  name: string;
  /** Errors. Any entry fails the check. */
  faults: DoctorFinding[];
  /** Unusual conditions that may be intentional. They do not fail the check. */
  remarks: string[];
}

type CheckResult = Partial<Omit<DoctorCheck, 'name'>>;

/** Read-only. An exception in one check becomes its fault, and the remaining checks still run. */
export function runDoctorChecks(environment: Environment): DoctorCheck[] {
  const checks: Record<string, (environment: Environment) => CheckResult> = {
    config: checkConfig,
    model: checkModel,
    paths: checkPaths,
    installation: checkInstallation,
    mcp: checkMcpServers,
    exports: checkExports,
    journal: checkJournals,
    provenance: checkProvenance,
    files: checkFiles,
  };
  return Object.entries(checks).map(([name, check]) => {
    try {
      return { name, faults: [], remarks: [], ...check(environment) };
    } catch (error) {
      return { name, faults: [toErrorDetails(error)], remarks: [] };
    }
  });
}

function checkConfig({ home }: Environment): CheckResult {
  return loadConfig(home).enabled ? {} : { remarks: ['`enabled` is false, so nothing is mined.'] };
}

function checkModel(environment: Environment): CheckResult {
  const context = openContext(environment);
  const destination = resolveDestination(context);
  const problem = destination.backend === 'none' ? destination.problem : findPriceProblem(context);
  const faults = problem ? getModelProblems(context.home, problem) : [];
  return faults.length > 0 ? { faults } : { remarks: formatModelStatus(getModelStatus(context)) };
}

function checkPaths(environment: Environment): CheckResult {
  const { home } = environment;
  const transcriptRoots = listTranscriptRoots(environment).map(({ path }) => path);
  const getFileMode = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.mode;
  const isAccessibleToOthers = (path: string): boolean => ((getFileMode(path) ?? 0) & 0o077) !== 0;
  ignoreEnoent(() => accessSync(home.root, constants.R_OK | constants.W_OK));
  ignoreEnoent(() => accessSync(getProjectsRoot(environment), constants.R_OK));
  const hasNoTranscripts = !transcriptRoots.some((root) => existsSync(root));
  return {
    faults:
      isAccessibleToOthers(home.root) && isAccessibleToOthers(home.env)
        ? [{ message: `Other users can read ${home.env}.`, fix: `Run \`chmod 600 ${home.env}\`.` }]
        : [],
    remarks: [
      ...(isAccessibleToOthers(home.root)
        ? [`Other users can list ${home.root}; \`chmod 700\` restricts access.`]
        : []),
      ...(hasNoTranscripts ? [`There are no transcripts in ${transcriptRoots.join(' or ')}.`] : []),
    ],
  };
}

/** A component that was never installed gives a remark; one that was installed and is broken gives a fault. */
function checkInstallation(environment: Environment): CheckResult {
  const { hooks, schedule } = readInstallation(environment.home);
  const isNeverInstalled = ({ code }: Problem): boolean =>
    (code === 'hooks_missing' && hooks.length === 0) || (code === 'not_scheduled' && !schedule);
  const problems = findInstallationProblems(environment);
  return {
    faults: problems.filter((problem) => !isNeverInstalled(problem)),
    remarks: problems.filter(isNeverInstalled).map(({ message, fix }) => `${message} ${fix}`),
  };
}

/** The server is optional, so no state of it is a fault. */
function checkMcpServers(environment: Environment): CheckResult {
  return { remarks: readMcpServers(environment).map(formatMcpResult) };
}

/** Hooks tell the agent to disregard an outdated entry, so it is no fault. */
function checkExports(environment: Environment): CheckResult {
  return { remarks: describeOutdatedBlocks(environment, openStore(environment)) };
}

function checkJournals({ home }: Environment): CheckResult {
  const journals = readJournals(home);
  const fix = 'Restore the original line from a backup or another machine. Change learnings with `dream edit`.';
  return {
    faults: verifyJournals(journals).map(({ path, line, problem }) => ({
      message: `${path} line ${line}: ${problem}.`,
      fix,
    })),
    remarks: journals
      .filter(({ bytes, committedBytes }) => bytes.toString('utf8', committedBytes).trim() !== '')
      .map(
        ({ path }) =>
          `${path} ends in an unfinished write. It is ignored, and the next write moves it to state/torn-writes/.`,
      ),
  };
}

function checkProvenance({ home }: Environment): CheckResult {
  const lines = readJournals(home).flatMap(({ path, lines: journalLines }) =>
    journalLines.map((line) => ({ path, ...line })),
  );
  return {
    faults: lines
      .filter(({ transaction }) => !hasProvenance(transaction))
      .map(({ path, number, transaction }) => ({
        message: `${path} line ${number}: transaction ${transaction.id} lacks its run, batch, proposal or quotes.`,
        fix: `Undo it with \`dream revert ${transaction.id}\`.`,
      })),
  };
}

function hasProvenance({ actor, op, body, undoes, run, batch, decision, producer }: Transaction): boolean {
  if (!body?.changes.length || undoes || (actor === 'person' && !decision)) return true;
  const hasRequiredQuotes =
    op !== 'add' || actor === 'person' || body.changes.every(({ after }) => after?.evidence.length);
  return Boolean(run && batch && decision && producer && hasRequiredQuotes);
}

function checkFiles(environment: Environment): CheckResult {
  const { home } = environment;
  for (const read of [readProposals, readQueue, countCandidates, readMeasurements, readShadowLog]) read(home);
  getSpendSummary(openContext(environment));
  return {};
}
