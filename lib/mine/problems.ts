import { listDirectoryVariables } from '../agents/registry.ts';
import { MAX_TRANSCRIPT_LINE_BYTES } from '../domain/limits.ts';
import type { Problem } from '../domain/run.ts';
import { REPOSITORY_ACCESS_FIX } from '../projects/registry.ts';
import type { DiscoveryError } from '../agents/transcripts/discover.ts';

export interface ReadError extends Omit<DiscoveryError, 'kind'> {
  kind: DiscoveryError['kind'] | 'line_too_long' | 'repository_unreadable';
}

const READ_ERROR_DETAILS = {
  unreadable: {
    code: 'transcript_unreadable',
    fix: 'Give your user read access to it, or move it away if it is corrupt. It is tried again on every run.',
  },
  unknown_schema: { code: 'schema_drift', fix: 'Update Dreaming. It then reads these sessions.' },
  repository_unreadable: { code: 'repository_unreadable', fix: REPOSITORY_ACCESS_FIX },
  symlink_loop: { code: 'symlink_loop', fix: 'Remove that symlink, or point it somewhere else.' },
  line_too_long: {
    code: 'line_too_long',
    fix: 'Nothing, unless that line holds something to learn: then add it with `dream add`. The rest was read.',
  },
};

export const LINE_TOO_LONG = `a line is longer than ${MAX_TRANSCRIPT_LINE_BYTES / 1024 / 1024} MB`;

/** One problem for each kind, which names the first path and counts the others. */
export function summarizeReadErrors(errors: readonly ReadError[]): Problem[] {
  return [...Map.groupBy(errors, ({ kind }) => kind)].map(([kind, [first, ...others]]) => {
    const suffix = others.length > 0 ? ` The same goes for ${others.length} more.` : '';
    const prefix = kind === 'line_too_long' ? 'Skipped part of' : 'Could not read';
    return {
      ...READ_ERROR_DETAILS[kind],
      severity: 'yellow',
      message: `${prefix} ${first?.path}: ${first?.cause}.${suffix}`,
    };
  });
}

export function createNoTranscriptsProblem(roots: readonly string[]): Problem {
  return {
    code: 'no_transcripts',
    severity: 'yellow',
    message: `No transcripts were found in ${roots.join(', ')}.`,
    fix: `Work with your agent for a while. If it keeps its files elsewhere, pass --projects-root or set one of ${listDirectoryVariables().join(', ')}.`,
  };
}

export function createEmptyScopeProblem(): Problem {
  return {
    code: 'nothing_in_scope',
    severity: 'yellow',
    message: 'Every transcript belongs to a project that is left out.',
    fix: 'Compare `scopes`, `exclude_projects` and --slugs with the project names that `dream scan` shows.',
  };
}

export function describeUnmatchedExclusions(entries: readonly string[]): Problem {
  return {
    code: 'exclusion_unmatched',
    severity: 'yellow',
    message: `No project matches ${entries.map((entry) => JSON.stringify(entry)).join(', ')} in exclude_projects.`,
    fix: 'Correct or remove the entry. Give a directory name, owner/repo, a remote URL or an absolute path.',
  };
}

export function createCursorsRebuiltProblem(path: string): Problem {
  return {
    code: 'cursors_rebuilt',
    severity: 'yellow',
    message: `${path} was corrupt, so every transcript was read again. Nothing was counted twice.`,
    fix: 'Nothing, unless it happens again: then check the disk.',
  };
}
