import { useEffect, useState } from 'preact/hooks';

/** For a preview, which reads the whole activity history. */
export const REPLAY_DEBOUNCE_MS = 400;

export function useDebouncedValue(value: string, delayMs: number): string {
  const [debounced, setDebounced] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setDebounced(value), delayMs);
    return () => clearTimeout(timer);
  }, [value]);
  return debounced;
}
