import type { VNode } from 'preact';
import type { Audit, AuditedRule } from '../../../domain/audit.ts';
import { formatCount } from '../../../text/display.ts';
import { describeCheck } from '../../../triggers/checks/describe.ts';
import { sendRequest } from '../client.ts';
import { formatDay, formatMinute, formatNumber } from '../format.ts';
import { CallExamples } from '../components/call-examples.tsx';
import { ActionButton } from '../components/feedback.tsx';
import { ListCard } from '../components/list-card.tsx';
import { Bar } from '../components/rates.tsx';
import { MetadataLine, Prose } from '../components/text.tsx';

const SECTION_TITLES: Record<AuditedRule['status'], string> = {
  broken: 'Rules your agent breaks',
  followed: 'Never broken',
  never_applied: 'Never came up',
  not_loaded: 'Loaded by none of your agents here',
  uncheckable: 'Cannot be checked',
  invalid_check: 'Cannot be checked',
  not_compiled: 'Not compiled yet',
};

export function AuditReport({ audit }: { audit: Audit }): VNode {
  const { project, files, sessions, created_at, problems, rules } = audit;
  return (
    <>
      <MetadataLine
        parts={[project, ...files, formatCount(sessions, 'session'), `audited ${formatMinute(created_at)}`]}
      />
      {problems.map((problem) => (
        <p key={problem} class="problem warn">
          <Prose text={problem} />
        </p>
      ))}
      {rules.length === 0 && <p class="card muted">The model found no rule in these files.</p>}
      {[...Map.groupBy(rules, ({ status }) => SECTION_TITLES[status])].map(([title, sectionRules]) => (
        <ListCard
          key={title}
          title={title}
          aside={formatCount(sectionRules.length, 'rule')}
          rows={sectionRules.map(renderRule)}
        />
      ))}
    </>
  );
}

function renderRule(rule: AuditedRule): VNode {
  const { id, text, check, status, file, line, since, before, counts } = rule;
  return (
    <li key={id}>
      <span class="clamp">
        <Prose text={text.replaceAll('**', '')} />
      </span>
      {check && (
        <p class="muted small">
          Check: <Prose text={describeCheck(check)} />
        </p>
      )}
      <MetadataLine
        parts={[
          line ? `${file}:${line}` : file,
          since && `since ${formatDay(since)}`,
          status === 'followed' && counts && `followed in ${formatCount(counts.applied, counts.unit)}`,
          before?.broken && `not counted: ${formatCount(before.broken, 'time')} before it was written`,
          counts?.requested && `not counted: ${formatCount(counts.requested, 'time')} at your request`,
        ]}
      />
      {status === 'broken' && <Violations rule={rule} />}
    </li>
  );
}

function Violations({ rule: { id, counts, examples } }: { rule: AuditedRule }): VNode | null {
  if (!counts) return null;
  const perform = async (): Promise<void> => {
    await sendRequest('POST', `/audits/rules/${encodeURIComponent(id)}/enforce`);
    location.hash = '/proposals';
  };
  return (
    <div class="violations">
      <div class="gauge">
        <strong>
          Broken in {formatNumber(counts.broken)} of {formatCount(counts.applied, counts.unit)}
        </strong>
        <span class="muted">{formatCount(counts.broken_sessions, 'session')}</span>
        <Bar fraction={counts.broken / counts.applied} variant="bad" />
      </div>
      <details>
        <summary class="small">{formatCount(examples.length, 'example')}</summary>
        <CallExamples examples={examples.map(({ call, ...example }) => ({ ...example, input: call }))} />
      </details>
      <ActionButton action={{ perform, successMessage: 'Proposed. Read its replay, then decide.' }}>
        Propose to enforce
      </ActionButton>
    </div>
  );
}
