import type { VNode } from 'preact';
import type { ConsolidationRecord } from '../../../domain/consolidation.ts';
import { route, setParams } from '../route.ts';
import { sendRequest } from '../client.ts';
import { serverRevision } from '../data.ts';
import { ActionButton } from './feedback.tsx';

export function RunButton(): VNode {
  const perform = async (): Promise<void> => {
    await sendRequest('POST', '/runs');
    location.hash = '/runs';
  };
  return (
    <ActionButton
      variant="primary"
      disabled={serverRevision.value?.running}
      action={{ perform, successMessage: 'The night has started.' }}
    >
      Run now
    </ActionButton>
  );
}

export function ConsolidateButton(): VNode {
  const perform = async (): Promise<void> => {
    const { dream_id } = await sendRequest<ConsolidationRecord>('POST', '/dreams');
    if (route.value.pathname === '/proposals/consolidation') setParams({ dream: dream_id, offset: 0 });
  };
  const action = { perform, successMessage: 'The consolidation has started.' };
  return (
    <ActionButton disabled={serverRevision.value?.running} action={action}>
      Consolidate now
    </ActionButton>
  );
}
