import type { VNode } from 'preact';
import { describeReasonCode } from '../../../reports/reasons.ts';
import type { Overview } from '../../api/overview.ts';
import { sendRequest } from '../client.ts';
import { formatDay, formatMinute } from '../format.ts';
import { ActionButton } from '../components/feedback.tsx';
import { RunButton } from '../components/run-buttons.tsx';
import { ProblemMessage } from '../components/states.tsx';

const HEALTH_DISPLAY = {
  green: { variant: 'good', title: 'All is well' },
  yellow: { variant: 'warn', title: 'Something needs a look' },
  red: { variant: 'bad', title: 'Something is broken' },
};
const INCOMPLETE_SETUP_DISPLAY = { variant: 'warn', title: 'Not fully set up yet' };
const MODE_DESCRIPTIONS = {
  off: 'You decide each proposal.',
  shadow: 'Decisions are only logged.',
  active: 'It learns by itself.',
};

export function HealthSummary({
  overview,
  isSetupIncomplete,
}: {
  overview: Overview;
  isSetupIncomplete: boolean;
}): VNode {
  const { status, reasons, mode, last_success_at, last_run, anomalies } = overview;
  const isBeforeFirstRun = !last_run && status !== 'red';
  const { variant, title } =
    status === 'green' && isSetupIncomplete ? INCOMPLETE_SETUP_DISPLAY : HEALTH_DISPLAY[status];
  const resumeAction = { perform: () => sendRequest('POST', '/resume'), successMessage: 'Integration has resumed.' };
  return (
    <>
      <div class="heading">
        <div>
          <h1>
            <span class={`light ${variant}`} role="img" aria-label={`Health is ${status}.`} />
            {isBeforeFirstRun ? 'Ready for the first night' : title}
          </h1>
          <p class="muted">
            {MODE_DESCRIPTIONS[mode]} {last_success_at && `Last good night: ${formatMinute(last_success_at)}.`}
          </p>
        </div>
        <RunButton />
      </div>
      {reasons
        .filter(({ code }) => !(isBeforeFirstRun && code === 'never_run'))
        .map((reason) => (
          <ProblemMessage key={reason.code + reason.message} problem={reason}>
            {reason.code === 'breaker_suspended' && <ActionButton action={resumeAction}>Resume</ActionButton>}
          </ProblemMessage>
        ))}
      {anomalies.map(({ at, reason }, index) => {
        const message = `Anomaly on ${formatDay(at)}: ${describeReasonCode(reason)}.`;
        const fix = 'Proposals shows what was held back, and Runs what was reverted.';
        return <ProblemMessage key={index} problem={{ code: reason, severity: 'yellow', message, fix }} />;
      })}
    </>
  );
}
