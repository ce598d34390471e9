import type { ArmSummary, EvalRecord, EvalGate, EvalRow } from '../domain/eval-record.ts';
import { formatUsd, formatSingleLine, formatCount } from '../text/display.ts';

const OFFLINE_NOTICE =
  'Offline: the sessions are canned. This shows the harness at work, and says nothing about any model.';

export function formatEvalEstimate({ sessions, usd }: { sessions: number; usd: number }, costCapUsd: number): string {
  return `The eval runs ${formatCount(sessions, 'agent session')} for about ${formatUsd(usd)}, and stops before ${formatUsd(costCapUsd)}.`;
}

export function formatEvalRecord(
  record: EvalRecord,
  gate: EvalGate & { binding: boolean },
  outputDirectory: string,
): string[] {
  const { rows } = record;
  const columnHeaders = ['Task', 'Without', 'With', ...(record.suite === 'full' ? ['Pasted'] : []), 'Change', 'Result'];
  return [
    ...(rows.length > 0 ? [...alignColumns([columnHeaders, ...rows.map(formatRowCells)]), ''] : []),
    ...rows.flatMap((row) =>
      formatRowRemarks(row, record.offline).map((remark) => `${row.task}: ${formatSingleLine(remark)}`),
    ),
    record.offline ? OFFLINE_NOTICE : `Cost: ${formatUsd(record.cost_usd)} on ${record.model}.`,
    `Output, diffs and grades: ${outputDirectory}`,
    ...(record.offline ? [] : formatGateLines(record, gate)),
  ];
}

function formatGateLines(
  { counts_for_gate, failure }: EvalRecord,
  { gate, reason, binding }: EvalGate & { binding: boolean },
): string[] {
  if (!counts_for_gate) return ['The gate is as it was: it counts only a whole suite with 3 or more runs.'];
  const nonBindingSuffix = binding ? '' : ' Integration does not wait for it.';
  return [`The gate is ${gate}.${failure ? '' : ` ${formatSingleLine(reason)}`}${nonBindingSuffix}`];
}

function formatRowCells({ task, baseline, treatment, full_context, delta, bucket }: EvalRow): string[] {
  const armCells = [baseline, treatment, ...(full_context ? [full_context] : [])].map(formatArmCell);
  return [task, ...armCells, delta === null ? '-' : `${delta > 0 ? '+' : ''}${delta.toFixed(1)}`, bucket];
}

function formatArmCell({ passed, runs, mean_score }: ArmSummary): string {
  return runs === 0 ? '-' : `${passed}/${runs} pass, ${mean_score?.toFixed(1) ?? '-'}`;
}

function formatRowRemarks({ bucket, regression, dreamed, error, delivered }: EvalRow, offline: boolean): string[] {
  const checks = regression?.checks.map((check) => (check === '*' ? 'the task as a whole' : `check ${check}`));
  return [
    dreamed &&
      `The pipeline made ${formatCount(dreamed.signal, 'learning')} from the signal and ${dreamed.noise} from the noise.`,
    checks && `Reruns confirm that the learnings break ${checks.join(', ')}.`,
    ...(regression?.batches ?? []).map((batch) => `To take the cause back now: dream revert ${batch}`),
    bucket === 'regression' && !regression && 'The score fell, but no check is confirmed to fail.',
    !offline && !error && delivered.length === 0 && 'No learning was delivered, so the arms were the same.',
    error,
  ].filter((remark) => typeof remark === 'string');
}

function alignColumns(table: readonly string[][]): string[] {
  const getColumnWidth = (columnIndex: number): number =>
    Math.max(...table.map((cells) => cells[columnIndex]?.length ?? 0));
  return table.map((cells) =>
    cells
      .map((cell, columnIndex) => cell.padEnd(getColumnWidth(columnIndex)))
      .join('  ')
      .trimEnd(),
  );
}
