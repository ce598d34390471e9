import { useLayoutEffect } from 'preact/hooks';

/** Binds `handlers` to unmodified keys, except in form fields and dialogs. Ignores auto-repeat. */
export function useKeyBindings(handlers: Record<string, () => void>): void {
  useLayoutEffect(() => {
    const handleKeyDown = (event: KeyboardEvent): void => {
      const isEditing = event.target instanceof Element && event.target.closest('input, textarea, select, dialog');
      const handler = handlers[event.key];
      if (!handler || isEditing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      handler();
    };
    addEventListener('keydown', handleKeyDown);
    return () => removeEventListener('keydown', handleKeyDown);
  });
}
