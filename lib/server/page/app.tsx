import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Overview } from '../api/overview.ts';
import { type LoadState, connectionError, serverRevision, useApi } from './data.ts';
import { formatNumber } from './format.ts';
import { Confirmation, Notice } from './components/feedback.tsx';
import { EmptyState, ProblemMessage } from './components/states.tsx';
import { route } from './route.ts';
import { AuditView } from './views/audit.tsx';
import { LearningView } from './views/learning.tsx';
import { LearningsView } from './views/learnings.tsx';
import { OverviewView } from './views/overview.tsx';
import { ProposalsView } from './views/proposals.tsx';
import { RunsView } from './views/runs.tsx';
import { SettingsView } from './views/settings.tsx';

const SECTION_LABELS = {
  '': 'Overview',
  learnings: 'Learnings',
  proposals: 'Proposals',
  audit: 'Audit',
  runs: 'Runs',
  settings: 'Settings',
};

export function App(): VNode {
  return (
    <>
      {serverRevision.value ? (
        <AppShell />
      ) : (
        <main class="locked">{connectionError.value && <ProblemMessage problem={connectionError.value} />}</main>
      )}
      <Notice />
      <Confirmation />
    </>
  );
}

function AppShell(): VNode {
  const status = useApi<Overview>('/status');
  const { pathname } = route.value;
  const [, section = '', id = ''] = pathname.split('/');
  const mainRef = useRef<HTMLElement>(null);
  useEffect(() => {
    document.title = `${new Map(Object.entries(SECTION_LABELS)).get(section) ?? 'Not found'} · Dreaming`;
    // Moves focus as a page load does, so that screen readers and the Tab key continue from the new content.
    mainRef.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [pathname]);

  return (
    <>
      <Navigation section={section} status={status.data} />
      <main ref={mainRef} tabIndex={-1}>
        {connectionError.value && <ProblemMessage problem={connectionError.value} />}
        <SectionView section={section} id={id} status={status} />
      </main>
    </>
  );
}

function Navigation({ section, status }: { section: string; status: Overview | undefined }): VNode {
  return (
    <header class="top">
      <a class="brand" href="#/">
        <img src="/icon.svg" alt="" width={26} height={26} />
        Dreaming
      </a>
      <nav aria-label="Sections">
        {Object.entries(SECTION_LABELS).map(([name, label]) => (
          <a key={name} href={`#/${name}`} aria-current={name === section ? 'page' : undefined}>
            {label}
            {name === 'proposals' && status && status.pending_count > 0 && (
              <span class="count">
                {formatNumber(status.pending_count)}
                <span class="visually-hidden"> waiting</span>
              </span>
            )}
            {name === 'runs' && serverRevision.value?.running && (
              <span class="spinner" role="img" aria-label="in progress" />
            )}
          </a>
        ))}
      </nav>
    </header>
  );
}

function SectionView({ section, id, status }: { section: string; id: string; status: LoadState<Overview> }): VNode {
  switch (section) {
    case '':
      return <OverviewView status={status} />;
    case 'learnings':
      return id ? <LearningView key={id} path={`/learnings/${id}`} /> : <LearningsView />;
    case 'proposals':
      return <ProposalsView tab={id || 'pending'} />;
    case 'audit':
      return <AuditView tab={id || 'rules'} />;
    case 'runs':
      return <RunsView />;
    case 'settings':
      return <SettingsView />;
    default:
      return (
        <EmptyState title="There is no such page">
          <a href="#/">Go to the overview</a>
        </EmptyState>
      );
  }
}
