import { basename } from 'node:path';
import type { CallActivity } from '../domain/activity.ts';
import { parseScript, type SimpleCommand } from '../triggers/shell/commands.ts';

/** One session's attempts at one task, up to the first success. */
export interface Episode {
  project: string;
  /** A command prefix, such as `make deploy`. */
  task: string;
  failures: CallActivity[];
  /** The successful call, or null if every attempt failed. */
  success: CallActivity | null;
}

// Inspection and file management occur in every project, so these programs are not tasks.
const GENERAL_PURPOSE_PROGRAMS = new Set(
  `[ [[ awk basename cat cd chmod command cp curl cut date df diff dirname du echo env exit export false fd file find
   gh git grep head jq kill less ln ls lsof mkdir mv nl open pgrep pkill printf ps pwd read rg rm sed seq set sleep sort
   source . stat tail tee test touch tr tree true type uniq unset wait wc wget which xargs`.split(/\s+/),
);
const INTERPRETER = /^(?:python[\d.]*|node|tsx|ts-node|ruby|perl|php|bash|sh|zsh)$/;
const NESTING_SUBCOMMANDS = new Set(['run', 'exec', 'compose']);
const SUBCOMMAND = /^[a-z][\w:-]*$/;

export function findEpisodes(calls: readonly CallActivity[]): Episode[] {
  const shellCalls = calls.filter(({ tool, outcome }) => tool === 'Bash' && outcome !== 'refused');
  const attempts = [...Map.groupBy(shellCalls, ({ input }) => input)].flatMap(([input, identicalCalls]) => {
    const task = findSingleTask(input);
    return task ? identicalCalls.map((call) => ({ call, task })) : [];
  });
  attempts.sort((left, right) => Date.parse(left.call.at) - Date.parse(right.call.at));
  const attemptsBySession = Map.groupBy(attempts, ({ call, task }) =>
    JSON.stringify([call.project, call.session, task]),
  );
  return [...attemptsBySession.values()].flatMap((sessionAttempts) => {
    const episodes: Episode[] = [];
    for (const { call, task } of sessionAttempts) {
      let episode = episodes.at(-1);
      if (!episode || episode.success) {
        episode = { project: call.project, task, failures: [], success: null };
        episodes.push(episode);
      }
      if (call.outcome === 'ok' && call.error === null) episode.success = call;
      else episode.failures.push(call);
    }
    return episodes;
  });
}

/** Null if `input` runs several tasks, since its one exit status cannot be attributed to any of them. */
function findSingleTask(input: string): string | null {
  // A wrapper such as `sudo` and the command inside it have the same `typed`, and the inner one comes last.
  const innermostCommands = new Map(parseScript(input).commands.map((command) => [command.typed, command]));
  const [firstCommand, secondCommand] = [...innermostCommands.values()].filter(
    ({ argv }) => !GENERAL_PURPOSE_PROGRAMS.has(basename(argv[0] ?? '')),
  );
  return firstCommand && !secondCommand ? parseTask(firstCommand) : null;
}

function parseTask({ argv: [program = '', firstArgument = '', secondArgument = ''] }: SimpleCommand): string | null {
  if (!/^[\w./-]{2,80}$/.test(program)) return null;
  if (INTERPRETER.test(basename(program))) {
    if (firstArgument === '-m' && SUBCOMMAND.test(secondArgument)) return `${program} -m ${secondArgument}`;
    return /^[\w.][\w./-]{2,80}$/.test(firstArgument) ? `${program} ${firstArgument}` : null;
  }
  if (!SUBCOMMAND.test(firstArgument)) return program;
  if (NESTING_SUBCOMMANDS.has(firstArgument) && INTERPRETER.test(secondArgument)) return null;
  return NESTING_SUBCOMMANDS.has(firstArgument) && SUBCOMMAND.test(secondArgument)
    ? `${program} ${firstArgument} ${secondArgument}`
    : `${program} ${firstArgument}`;
}
