import type { Audit, AuditedRule, AuditEstimate } from '../domain/audit.ts';
import { deduplicateBy, sumValues } from '../base/collections.ts';
import { formatCount, formatInteger, formatSingleLine, formatUsd } from '../text/display.ts';
import { truncateEnd } from '../text/truncate.ts';
import { describeCheck } from '../triggers/checks/describe.ts';
import { TerminalPage, type TerminalOptions } from './terminal-page.ts';

const DEFAULT_ITEM_LIMIT = 5;
const MAX_RULE_CHARS = 220;
const SESSION_ID_CHARS = 8;
const INDENT = '     ';

/** A rule, with the locations of the other rules that have the same check and result. */
interface ReportedRule extends AuditedRule {
  duplicateLocations: string[];
}

export function renderAudit(audit: Audit, terminal: TerminalOptions, showAll: boolean): string {
  const page = new TerminalPage(terminal);
  const { project, first_day, last_day } = audit;
  const rules = mergeDuplicateRules(audit.rules);
  const compiledRules = audit.rules.filter(({ status }) => status !== 'not_compiled');
  const ruleCount = deduplicateBy(compiledRules, ({ heading, text }) => `${heading}\n${text}`).length;
  const title = `${formatCount(ruleCount, 'rule')} against ${formatCount(audit.sessions, 'session')} of ${project}`;
  page.addLine('', `Dreaming audited ${title}`, 'bold');
  const dateRange = first_day === last_day ? first_day : `${first_day} to ${last_day}`;
  page.addLine('', [...audit.files, formatCount(audit.calls, 'tool call'), dateRange].join(' · '), 'dim');
  for (const problem of audit.problems) page.addLine(page.applyStyle('yellow', '! '), problem);

  const limit = showAll ? Infinity : DEFAULT_ITEM_LIMIT;
  const selectRules = (...statuses: AuditedRule['status'][]): ReportedRule[] =>
    rules.filter(({ status }) => statuses.includes(status));
  const brokenRules = selectRules('broken');
  const sections = [
    { heading: 'Rules your agent breaks', items: brokenRules, renderItem: renderBrokenRule },
    { heading: 'Never broken', items: selectRules('followed'), renderItem: renderCheckedRule },
    { heading: 'Never came up', items: selectRules('never_applied', 'not_loaded'), renderItem: renderCheckedRule },
    { heading: 'Cannot be checked', items: selectRules('invalid_check', 'uncheckable'), renderItem: renderOtherRule },
    { heading: 'Passages not compiled yet', items: selectRules('not_compiled'), renderItem: renderOtherRule },
  ].filter(({ items }) => items.length > 0);
  for (const { heading, items, renderItem } of sections) {
    page.addHeading(`${heading} (${formatInteger(items.length)})`);
    for (const [index, rule] of items.slice(0, limit).entries()) renderItem(page, rule, index + 1);
    if (items.length > limit) page.addLine(INDENT, `and ${formatInteger(items.length - limit)} more`, 'dim');
  }

  if (audit.unaudited_directories.length > 0) {
    const directories = audit.unaudited_directories.join(', ');
    page
      .addBlankLine()
      .addLine(
        page.applyStyle('yellow', '! '),
        `Not audited: the instruction files in ${directories}. Run the audit there.`,
      );
  }

  const isTruncated = sections.some(({ items }) => items.length > limit);
  const nextCommands = [
    ...(brokenRules[0] ? [[`dream audit --enforce ${brokenRules[0].id}`, 'propose to enforce rule 1']] : []),
    ...(isTruncated ? [['dream audit --all', 'show the rest']] : []),
    ...(selectRules('invalid_check').length > 0 ? [['dream audit --recompile', 'ask the model again']] : []),
  ];
  if (nextCommands.length > 0) page.addHeading('Next');
  const width = Math.max(0, ...nextCommands.map(([command = '']) => command.length)) + 2;
  for (const [command = '', description = ''] of nextCommands) page.addCommand(command.padEnd(width), description);
  return page.addBlankLine().addLine('', formatFooter(audit), 'dim').toString();
}

export function renderAuditEstimate(estimate: AuditEstimate, terminal: TerminalOptions): string {
  const page = new TerminalPage(terminal);
  const { files, requests, cached_passages, estimated_usd, destination } = estimate;
  if (requests.length === 0)
    return page.addLine('', 'Every rule is compiled already, so an audit sends nothing and is free.').toString();
  const passageCount = formatCount(sumValues(files.map(({ passages }) => passages)), 'passage');
  const price = estimated_usd === null ? 'an unknown price' : `about ${formatUsd(estimated_usd)}`;
  page.addLine('', `Compiling ${passageCount} into checks costs ${price}`, 'bold');
  const cachedText = cached_passages > 0 ? [`${formatInteger(cached_passages)} more cached`] : [];
  page.addLine('', [`${formatCount(requests.length, 'call')} to ${estimate.model}`, ...cachedText].join(' · '), 'dim');
  page.addBlankLine();
  for (const { file, passages } of files)
    page.addLine(page.applyStyle('dim', `${String(passages).padStart(5)}  `), file);
  page
    .addBlankLine()
    .addLine('', 'The model gets these passages and the names of the commands that your agent runs most.');
  if (destination) page.addLine('', `Under your settings, ${destination}.`, 'dim');
  if (estimate.problem) page.addLine(page.applyStyle('yellow', '! '), estimate.problem);
  return page.toString();
}

function mergeDuplicateRules(rules: readonly AuditedRule[]): ReportedRule[] {
  const groups = Map.groupBy(rules, ({ id, check, status, counts }) =>
    check ? JSON.stringify([check, status, counts]) : id,
  );
  return [...groups.values()].flatMap(([rule, ...duplicates]) =>
    rule ? { ...rule, duplicateLocations: duplicates.map(formatLocation) } : [],
  );
}

function renderBrokenRule(page: TerminalPage, rule: ReportedRule, rank: number): void {
  const { applied = 0, broken = 0, broken_sessions = 0, unit = 'call' } = rule.counts ?? {};
  page.addLine(page.applyStyle('dim', `${String(rank).padStart(3)}  `), formatRule(rule), 'bold');
  const tally = `broken in ${formatInteger(broken)} of ${formatCount(applied, unit)}`;
  page.addLine(INDENT, `${tally} · ${formatCount(broken_sessions, 'session')}`, 'red');
  for (const { at, session, call } of rule.examples) {
    const label = page.applyStyle('dim', `${at.slice(0, 10)} ${formatSingleLine(session.slice(0, SESSION_ID_CHARS))}`);
    page.addTruncatedLine(`${INDENT}${page.applyStyle('red', '✗')} ${label}  `, call);
  }
  renderDetails(page, rule);
  page.addBlankLine();
}

function renderCheckedRule(page: TerminalPage, rule: ReportedRule): void {
  const { status, counts, agents } = rule;
  const marker = status === 'followed' ? page.applyStyle('green', '✓') : page.applyStyle('dim', '·');
  page.addLine(`  ${marker}  `, formatRule(rule));
  if (status === 'followed')
    page.addLine(INDENT, `followed in ${formatCount(counts?.applied ?? 0, counts?.unit ?? 'call')}`, 'green');
  if (status === 'not_loaded')
    page.addLine(INDENT, `Only ${agents.join(' or ')} loads it, in no session here.`, 'yellow');
  renderDetails(page, rule);
  page.addBlankLine();
}

function renderOtherRule(page: TerminalPage, rule: AuditedRule): void {
  page.addLine(`  ${page.applyStyle('dim', '·')}  `, formatRule(rule));
  if (rule.status === 'invalid_check') page.addLine(INDENT, "The model's check for it was invalid.", 'dim');
}

function renderDetails(page: TerminalPage, rule: ReportedRule): void {
  const { id, since, before, check, counts, duplicateLocations } = rule;
  if (check) page.addLine(INDENT, `Check: ${describeCheck(check)}`, 'dim');
  const locations = [formatLocation(rule), ...duplicateLocations].join(', ');
  const details = [locations, since ? `since ${since.slice(0, 10)}` : 'age unknown', `id ${id}`];
  page.addLine(INDENT, details.join(' · '), 'dim');
  const uncounted = [
    ...(before?.broken ? [`${formatCount(before.broken, 'time')} before the rule was written`] : []),
    ...(counts?.requested ? [`${formatCount(counts.requested, 'time')} at your request`] : []),
  ];
  if (uncounted.length > 0) page.addLine(INDENT, `Not counted: ${uncounted.join(', ')}`, 'dim');
}

function formatLocation({ file, line }: AuditedRule): string {
  return line ? `${file}:${line}` : file;
}

function formatRule({ text }: AuditedRule): string {
  return truncateEnd(text.replaceAll('**', ''), MAX_RULE_CHARS);
}

function formatFooter({ other_passages, cost_usd }: Audit): string {
  return [
    ...(other_passages > 0
      ? [`${formatCount(other_passages, 'other passage states', 'other passages state')} no rule.`]
      : []),
    cost_usd > 0 ? `This run cost ${formatUsd(cost_usd)}.` : 'This run was free.',
    'None of your files was changed.',
  ].join(' ');
}
