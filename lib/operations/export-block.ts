import { dirname } from 'node:path';
import { AGENTS } from '../agents/registry.ts';
import type { Context } from '../domain/context.ts';
import { GLOBAL_PROJECT } from '../domain/scope.ts';
import { readBlock, writeBlock } from '../exchange/export/block.ts';
import { resolveOwnership } from '../learnings/export-ownership.ts';
import { type ExportSelection, isSelected } from '../exchange/export/selection.ts';
import { openStore } from '../learnings/store.ts';
import { registerProject } from '../projects/registry.ts';
import { countOutputBytes, selectWithinBudget } from '../recall/frame.ts';
import { rankLearnings } from '../recall/rank.ts';
import { formatEntry } from '../text/export-block.ts';
import { filterUnscoped } from '../projects/branch-states.ts';

// Half of Codex's size limit for a project's instruction files.
const MAX_BLOCK_BYTES = 16_384;

interface BlockExportOptions extends Partial<ExportSelection> {
  /** Ignores `MAX_BLOCK_BYTES`. */
  all?: boolean;
}

interface BlockExportReport {
  project: string;
  exportedCount: number;
  /** The number of live learnings that did not fit. */
  omittedCount: number;
  /** The number of retained entries that other stores exported. */
  foreignCount: number;
  changed: boolean;
}

/** Writes the top-ranked live learnings into the block in `path`. `options.project` defaults to the file's project. */
export function exportBlock(context: Context, path: string, options: BlockExportOptions): BlockExportReport {
  const fileProject = resolveDirectoryProject(context, dirname(path));
  const project = options.project ?? fileProject;
  const global = options.global ?? [project, fileProject].includes(GLOBAL_PROJECT);
  const store = openStore(context);
  const blockFile = readBlock(path);
  const ownership = resolveOwnership(context.home, store);
  const foreignEntries = blockFile.segments.filter((segment) => segment.id && !ownership.isOwn(segment));
  const candidates = filterUnscoped(context.home, store.listLive(context.config)).filter((learning) =>
    isSelected(learning, { project, global }),
  );
  const rankedEntries = rankLearnings(candidates, context.config, context.now()).map((learning) => ({
    learning,
    line: formatEntry(learning, ownership.tag),
  }));
  const availableBytes = options.all
    ? Infinity
    : MAX_BLOCK_BYTES - countOutputBytes(foreignEntries.map(({ text }) => text));
  const selected = new Set(selectWithinBudget(rankedEntries, Infinity, availableBytes).map(({ learning }) => learning));
  const changed = writeBlock(
    blockFile,
    candidates.filter((learning) => selected.has(learning)),
    ownership,
  );
  return {
    project,
    exportedCount: selected.size,
    omittedCount: candidates.length - selected.size,
    foreignCount: foreignEntries.length,
    changed,
  };
}

/** Returns `_global` for an agent's config directory, whose instruction files apply to every project. */
function resolveDirectoryProject(context: Context, directory: string): string {
  return AGENTS.some((agent) => agent.getConfigDirectory(context) === directory)
    ? GLOBAL_PROJECT
    : registerProject(context.home, directory);
}
