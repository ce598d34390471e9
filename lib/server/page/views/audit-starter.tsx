import { signal } from '@preact/signals';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { toErrorDetails } from '../../../base/errors.ts';
import type { Audit, AuditEstimate } from '../../../domain/audit.ts';
import { formatCount, formatUsd } from '../../../text/display.ts';
import { currentNotice, requestConfirmation } from '../actions.ts';
import { sendRequest } from '../client.ts';
import { pollRevision } from '../data.ts';
import { Card } from '../components/layout.tsx';
import { route, setParams } from '../route.ts';

// Module state, since an audit continues while another view is shown.
const progressText = signal<string | null>(null);

export function AuditStarter({ directories }: { directories: string[] }): VNode {
  const [selectedDirectory, setSelectedDirectory] = useState<string>();
  const directory = selectedDirectory ?? directories[0];
  return (
    <Card title="Audit a project">
      <p class="muted">
        A model turns the rules of its CLAUDE.md and AGENTS.md into checks, which are replayed over your history. You
        see the price before anything is sent.
      </p>
      {directory === undefined ? (
        <p>
          No project directory is known yet. A night finds them, and <code>dream audit</code> works in any directory.
        </p>
      ) : (
        <div class="buttons">
          <select
            aria-label="Project directory"
            value={directory}
            onChange={(event) => setSelectedDirectory(event.currentTarget.value)}
          >
            {directories.map((path) => (
              <option key={path}>{path}</option>
            ))}
          </select>
          <button
            type="button"
            class="primary"
            disabled={progressText.value !== null}
            onClick={() => void startAudit(directory)}
          >
            Audit…
          </button>
          <span class="muted" aria-live="polite">
            {progressText.value}
          </span>
        </div>
      )}
    </Card>
  );
}

// Not a `PageAction`, which would block every other button for the minutes that an audit can take.
async function startAudit(directory: string): Promise<void> {
  try {
    progressText.value = 'Reading the rules and your transcripts…';
    const estimate = await sendRequest<AuditEstimate>('POST', '/audits/estimate', { directory });
    const isSending = estimate.requests.length > 0 && estimate.problem === null;
    if (isSending && !(await confirmEstimate(estimate))) return;
    progressText.value = 'Auditing…';
    const { project, cost_usd } = await sendRequest<Audit>('POST', '/audits', { directory });
    if (route.value.pathname.startsWith('/audit')) setParams({ project });
    currentNotice.value = { text: `The audit of ${project} is ready. It cost ${formatUsd(cost_usd)}.` };
  } catch (error) {
    currentNotice.value = { error: toErrorDetails(error) };
  } finally {
    progressText.value = null;
    await pollRevision();
  }
}

function confirmEstimate({ estimated_usd, files, model, destination }: AuditEstimate): Promise<boolean> {
  const passages = files.map(({ file, passages: count }) => `${formatCount(count, 'passage')} of ${file}`).join(', ');
  return requestConfirmation({
    title: `Audit for ${estimated_usd === null ? 'an unknown price' : `about ${formatUsd(estimated_usd)}`}?`,
    text: `${model} gets ${passages}, and the names of the commands that your agent runs most. Under your settings, ${destination}.`,
    buttonLabel: 'Send them',
  });
}
