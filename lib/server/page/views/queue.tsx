import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { ProposalView } from '../../api/proposals.ts';
import { type PageAction, performAction } from '../actions.ts';
import { useKeyBindings } from '../key-bindings.ts';
import { ActionButton } from '../components/feedback.tsx';
import { ProposalBody } from './proposal.tsx';

export const PAGE_SIZE = 20;
const FINAL_STATUSES = ['applied', 'rejected', 'undone', 'overtaken'];

type ReviewDecision = 'apply' | 'reject';

interface ProposalQueueProps {
  proposals: ProposalView[];
  submitDecision: (id: string, decision: ReviewDecision) => Promise<unknown>;
}

/** Key bindings act on the focused proposal. After a decision, focus moves to the next one. */
export function ProposalQueue({ proposals, submitDecision }: ProposalQueueProps): VNode {
  const listRef = useRef<HTMLDivElement>(null);
  const lastDecidedRef = useRef<{ id: string; index: number } | null>(null);
  const getCards = (): HTMLElement[] => [...(listRef.current?.querySelectorAll('article') ?? [])];
  const getFocusedIndex = (): number => getCards().findIndex((card) => card.contains(document.activeElement));
  const focusCard = (index: number): void => getCards()[Math.max(0, Math.min(index, proposals.length - 1))]?.focus();

  const createAction = ({ id }: ProposalView, index: number, decision: ReviewDecision): PageAction => ({
    ...(decision === 'reject' && {
      confirm: { title: 'Reject this proposal?', text: 'No night proposes it again.', buttonLabel: 'Reject' },
    }),
    perform: async () => {
      await submitDecision(id, decision);
      lastDecidedRef.current = { id, index };
    },
    successMessage: decision === 'apply' ? 'Accepted.' : 'Rejected.',
  });
  const decideFocusedProposal = (decision: ReviewDecision): void => {
    const proposal = proposals[getFocusedIndex()];
    if (proposal && isDecisionAllowed(proposal, decision))
      void performAction(createAction(proposal, getFocusedIndex(), decision));
  };
  useKeyBindings({
    j: () => focusCard(getFocusedIndex() + 1),
    k: () => focusCard(getFocusedIndex() - 1),
    a: () => decideFocusedProposal('apply'),
    r: () => decideFocusedProposal('reject'),
  });
  useLayoutEffect(() => {
    const lastDecided = lastDecidedRef.current;
    if (lastDecided) focusCard(lastDecided.index + Number(proposals[lastDecided.index]?.id === lastDecided.id));
    lastDecidedRef.current = null;
  }, [proposals]);

  return (
    <div class="stack" ref={listRef}>
      {proposals.some((proposal) => isDecisionAllowed(proposal, 'reject')) && (
        <p class="keys muted small">
          <kbd>j</kbd> next <kbd>k</kbd> previous <kbd>a</kbd> accept <kbd>r</kbd> reject
        </p>
      )}
      {proposals.map((proposal, index) => (
        <article key={proposal.id} class="card proposal" tabIndex={-1} aria-labelledby={`subject-${proposal.id}`}>
          <ProposalBody proposal={proposal} />
          {isDecisionAllowed(proposal, 'reject') && (
            <div class="buttons">
              <ActionButton
                variant="primary"
                disabled={!isDecisionAllowed(proposal, 'apply')}
                action={createAction(proposal, index, 'apply')}
              >
                Accept
              </ActionButton>
              <ActionButton action={createAction(proposal, index, 'reject')}>Reject</ActionButton>
            </div>
          )}
        </article>
      ))}
    </div>
  );
}

function isDecisionAllowed({ status, obstacle }: ProposalView, decision: ReviewDecision): boolean {
  return !FINAL_STATUSES.includes(status) && (decision === 'reject' || obstacle === null);
}
