import type { VNode } from 'preact';
import { describeCheck } from '../../../triggers/checks/describe.ts';
import type { CheckDetail } from '../../api/checks.ts';
import type { LearningDetail } from '../../api/learnings.ts';
import { sendRequest } from '../client.ts';
import { useApi } from '../data.ts';
import { formatDay, formatMinute } from '../format.ts';
import { ReplayResult } from '../components/check-replay.tsx';
import { ActionButton } from '../components/feedback.tsx';
import { Card, DefinitionList } from '../components/layout.tsx';
import { AsyncContent } from '../components/states.tsx';
import { Badge, Prose } from '../components/text.tsx';
import { getLearningPath } from '../route.ts';

/** The check and the guard of a learning that has either. */
export function CheckCard({ detail }: { detail: LearningDetail }): VNode {
  const { id, check, state } = detail.learning;
  const path = getLearningPath(id);
  const loadState = useApi<CheckDetail>(`${path}/check`);
  const blocker = state === 'live' ? detail.hook_problem : 'The learning is not live.';
  const isEnforced = blocker === null && (!check || loadState.data?.is_enforced);
  const enforceAction = {
    perform: () => sendRequest('PATCH', path, { check, expected: { check } }),
    successMessage: 'Saved.',
  };
  return (
    <Card
      title={check ? 'Check' : 'Guard'}
      aside={loadState.data && <Badge state={isEnforced ? 'enforced' : 'not enforced'} />}
    >
      <p>
        <Prose text={check ? describeCheck(check) : 'A call that matches the trigger is refused once.'} />
      </p>
      <AsyncContent loadState={loadState}>
        {(checkDetail) => (
          <>
            <DefinitionList
              entries={{
                Status: <Prose text={describeEnforcementState(detail, checkDetail, blocker)} />,
                Guard: check && detail.is_guarded && 'A call that matches the trigger is refused once too.',
                'In sessions': describeActions(checkDetail),
                Replay: checkDetail.replay && <ReplayResult preview={checkDetail.replay} />,
              }}
            />
            {check && state === 'live' && !checkDetail.is_enforced && checkDetail.setting !== 'off' && (
              <ActionButton action={enforceAction}>Enforce now</ActionButton>
            )}
          </>
        )}
      </AsyncContent>
    </Card>
  );
}

function describeEnforcementState(
  { learning: { check, check_status, state } }: LearningDetail,
  { setting, is_enforced, enforcement }: CheckDetail,
  blocker: string | null,
): string {
  if (check && state === 'live' && setting === 'off') return 'Enforce checks is off in Settings.';
  if (check && state === 'live' && !is_enforced) return `Enforced: ${enforcement}.`;
  if (blocker) return blocker;
  return check_status ? `Enforced since ${formatDay(check_status.since)}.` : 'Enforced.';
}

function describeActions({ usage, last_action_at }: CheckDetail): string {
  return last_action_at ? `${usage}; last on ${formatMinute(last_action_at)}.` : 'It has not stopped an agent yet.';
}
