import { signal } from '@preact/signals';

type QueryParams = Record<string, string | number | undefined>;

/** The URL after `#`, so that filters and offsets persist across reloads and history navigation. */
export const route = signal(parseHashRoute());

addEventListener('hashchange', () => {
  route.value = parseHashRoute();
});

/** The last URL hash of the learnings list, so that the back link preserves the search. */
export const lastListHash = signal('#/learnings');
route.subscribe(({ pathname, search }) => {
  if (pathname === '/learnings') lastListHash.value = `#${pathname}${search}`;
});

export function getParam(name: string): string {
  return route.value.searchParams.get(name) ?? '';
}

export function setParams(changes: QueryParams): void {
  const { pathname, searchParams } = route.value;
  history.replaceState(null, '', `#${appendParams(pathname, { ...Object.fromEntries(searchParams), ...changes })}`);
  route.value = parseHashRoute();
}

/** Omits `params` whose value is undefined, empty or zero. */
export function appendParams(path: string, params: QueryParams): string {
  const entries = Object.entries(params).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return entries.length > 0 ? `${path}?${new URLSearchParams(entries)}` : path;
}

export function getLearningPath(id: string): string {
  return `/learnings/${encodeURIComponent(id)}`;
}

function parseHashRoute(): URL {
  return new URL(`${location.origin}/${location.hash.replace(/^#\/*/, '')}`);
}
