import { formatCount } from '../../text/display.ts';
import type { PageAction } from './actions.ts';
import { sendRequest } from './client.ts';

/** `id` is a batch id or a consolidation id. */
export function createRevertAction(id: string, changeCount: number): PageAction {
  return {
    confirm: {
      title: `Revert ${formatCount(changeCount, 'change')}?`,
      text: 'Each changed learning returns to what it was before. Nothing else is touched.',
      buttonLabel: 'Revert',
    },
    perform: () => sendRequest('POST', `/batches/${encodeURIComponent(id)}/revert`),
    successMessage: 'Reverted.',
  };
}
