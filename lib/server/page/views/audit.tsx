import type { VNode } from 'preact';
import type { AuditList } from '../../api/audits.ts';
import { useApi } from '../data.ts';
import { Heading } from '../components/layout.tsx';
import { renderOptions } from '../components/matcher-field.tsx';
import { AsyncContent } from '../components/states.tsx';
import { Tabs } from '../components/tabs.tsx';
import { getParam, setParams } from '../route.ts';
import { AuditReport } from './audit-report.tsx';
import { AuditStarter } from './audit-starter.tsx';
import { ScanResults } from './scan.tsx';

const TAB_LABELS = { rules: 'Your rules', repeats: 'What repeats' };

export function AuditView({ tab }: { tab: string }): VNode {
  return (
    <>
      <Heading
        title="Audit"
        text="What your transcripts show: which rules the agent breaks, and what keeps coming back."
      />
      <Tabs label="Kinds of audit" basePath="/audit" tabLabels={TAB_LABELS} currentTab={tab} />
      {tab === 'repeats' ? <ScanResults /> : <RuleAudits />}
    </>
  );
}

function RuleAudits(): VNode {
  return (
    <AsyncContent loadState={useApi<AuditList>('/audits')}>
      {({ items, directories }) => {
        const audit = items.find(({ project }) => project === getParam('project')) ?? items[0];
        return (
          <>
            <AuditStarter directories={directories} />
            {items.length > 1 && (
              <select
                aria-label="Audited project"
                value={audit?.project}
                onChange={(event) => setParams({ project: event.currentTarget.value })}
              >
                {renderOptions(Object.fromEntries(items.map(({ project }) => [project, project])))}
              </select>
            )}
            {audit && <AuditReport key={audit.project} audit={audit} />}
          </>
        );
      }}
    </AsyncContent>
  );
}
