import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import { type PageAction, performAction, pendingConfirmation, isBusy, currentNotice } from '../actions.ts';
import { ProblemMessage } from './states.tsx';
import { suppressSecondClick } from '../double-click.ts';

const NOTICE_TIMEOUT_MS = 10_000;

interface ActionButtonProps {
  action: PageAction;
  variant?: 'primary' | 'danger' | 'quiet' | undefined;
  disabled?: boolean | undefined;
  children: ComponentChildren;
}

export function ActionButton({ action, variant, disabled, children }: ActionButtonProps): VNode {
  return (
    <button
      type="button"
      class={variant}
      disabled={disabled}
      aria-busy={isBusy.value}
      onClick={(event) => {
        suppressSecondClick(event);
        void performAction(action);
      }}
    >
      {children}
    </button>
  );
}

/** Shows the result of the last action. An error stays until the user closes it. */
export function Notice(): VNode {
  const notice = currentNotice.value;
  const closeNotice = (): void => {
    currentNotice.value = null;
  };
  useEffect(() => {
    const timer = notice && 'text' in notice ? setTimeout(closeNotice, NOTICE_TIMEOUT_MS) : undefined;
    return () => clearTimeout(timer);
  }, [notice]);
  return (
    <div class="notices" role="status">
      {notice && 'error' in notice && (
        <ProblemMessage problem={notice.error}>
          <button type="button" onClick={closeNotice}>
            Close
          </button>
        </ProblemMessage>
      )}
      {notice && 'text' in notice && (
        <div class="toast">
          {notice.text}
          {notice.undo && <ActionButton action={notice.undo}>Undo</ActionButton>}
        </div>
      )}
    </div>
  );
}

export function Confirmation(): VNode | null {
  const confirmation = pendingConfirmation.value;
  const dialogRef = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialogRef.current?.showModal(), [confirmation]);
  if (!confirmation) return null;
  const handleClose = (): void => confirmation.resolve(dialogRef.current?.returnValue === 'yes');
  return (
    <dialog ref={dialogRef} aria-labelledby="question" aria-describedby="consequence" onClose={handleClose}>
      <h2 id="question">{confirmation.title}</h2>
      <p id="consequence">{confirmation.text}</p>
      <div class="buttons">
        <button
          type="button"
          class="primary"
          onClick={(event) => {
            suppressSecondClick(event);
            dialogRef.current?.close('yes');
          }}
        >
          {confirmation.buttonLabel}
        </button>
        <button type="button" onClick={() => dialogRef.current?.close()}>
          Cancel
        </button>
      </div>
    </dialog>
  );
}
