import type { VNode } from 'preact';
import type { LearningDetail } from '../../api/learnings.ts';
import type { PageAction } from '../actions.ts';
import { sendRequest } from '../client.ts';
import { ActionButton } from '../components/feedback.tsx';
import { getLearningPath } from '../route.ts';

export function LearningActions({ detail, onEdit }: { detail: LearningDetail; onEdit: () => void }): VNode {
  const { id, state, guard, trigger } = detail.learning;
  const path = getLearningPath(id);
  const { predecessors, successor } = detail;
  const restoreAction: PageAction = {
    ...(state === 'superseded' &&
      successor !== null && {
        confirm: {
          title: 'Restore this learning?',
          text: `Agents get it again, and stop getting the learning that replaced it: “${successor}”`,
          buttonLabel: 'Restore',
        },
      }),
    perform: () => sendRequest('POST', `${path}/restore`),
    successMessage: 'Restored.',
  };
  if (state !== 'live' && state !== 'dwelling') {
    return (
      <div class="buttons">
        <ActionButton variant="primary" action={restoreAction}>
          Restore
        </ActionButton>
      </div>
    );
  }
  const guardEnabledMessage = detail.hook_problem
    ? 'Saved, but no call is refused until the hooks work.'
    : 'The guard is on: a matching call is refused once.';
  const toggleGuardAction: PageAction = {
    perform: () => sendRequest('PATCH', path, { guard: !guard }),
    successMessage: guard ? 'The guard is off.' : guardEnabledMessage,
  };
  const vetoAction: PageAction = {
    confirm: {
      title: 'Veto this learning?',
      text: [
        'Agents stop getting it, and no night proposes it again. You can restore it later.',
        ...predecessors.map((content) => `Agents get what it replaced, unless that was changed since: “${content}”`),
      ].join(' '),
      buttonLabel: 'Veto',
    },
    perform: () => sendRequest('POST', `${path}/veto`),
    successMessage: 'Vetoed.',
  };
  const deprecateAction: PageAction = {
    perform: () => sendRequest('POST', `${path}/deprecate`),
    successMessage: 'Retired.',
    undo: restoreAction,
  };
  return (
    <div class="buttons">
      <button type="button" onClick={onEdit}>
        Edit
      </button>
      {trigger && guard === detail.is_guarded && (
        <ActionButton action={toggleGuardAction}>Turn the guard {guard ? 'off' : 'on'}</ActionButton>
      )}
      {state === 'live' && <ActionButton action={deprecateAction}>Retire</ActionButton>}
      <ActionButton variant="danger" action={vetoAction}>
        Veto
      </ActionButton>
    </div>
  );
}
