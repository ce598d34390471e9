import { signal } from '@preact/signals';
import { type ErrorDetails, toErrorDetails } from '../../base/errors.ts';
import { pollRevision } from './data.ts';

export interface PageAction {
  /** Shown before `perform` is called. */
  confirm?: ConfirmationPrompt;
  perform: () => Promise<unknown>;
  /** A function is called after `perform` has succeeded. */
  successMessage: string | (() => string);
  undo?: PageAction;
  /** An error code that the caller displays itself. */
  handledErrorCode?: string;
}

export interface ConfirmationPrompt {
  title: string;
  text: string;
  buttonLabel: string;
}

export const currentNotice = signal<{ text: string; undo?: PageAction | undefined } | { error: ErrorDetails } | null>(
  null,
);
export const pendingConfirmation = signal<(ConfirmationPrompt & { resolve: (isConfirmed: boolean) => void }) | null>(
  null,
);
export const isBusy = signal(false);

/** Runs one action at a time, so that a double click has no second effect. Returns true if `perform` succeeded. */
export async function performAction({
  confirm,
  perform,
  successMessage,
  undo,
  handledErrorCode,
}: PageAction): Promise<boolean> {
  if (isBusy.value || (confirm && !(await requestConfirmation(confirm)))) return false;
  isBusy.value = true;
  try {
    await perform();
    currentNotice.value = { text: typeof successMessage === 'string' ? successMessage : successMessage(), undo };
    return true;
  } catch (thrown) {
    const error = toErrorDetails(thrown);
    currentNotice.value = error.code === handledErrorCode ? null : { error };
    return false;
  } finally {
    await pollRevision();
    isBusy.value = false;
  }
}

export async function requestConfirmation(confirmation: ConfirmationPrompt): Promise<boolean> {
  const isConfirmed = await new Promise<boolean>((resolve) => {
    pendingConfirmation.value = { ...confirmation, resolve };
  });
  pendingConfirmation.value = null;
  return isConfirmed;
}
