import { countSessions, type Quote } from '../domain/quote.ts';

const TOKEN = /[\p{L}\p{N}_@~./:-]+/gu;
const CODE_SPAN = /`([^`\n]+)`/g;
const PATH = /^[.~]*\/\w|\w\/$|\w\/.*\/|\w\/.*[._-]\w|[\p{L}\p{N}_]{2}\.[a-z][a-z\d]{0,5}$/u;
const ROOTED_PATH = /^(?:\/(?:Users|home)\/|[A-Z]:\/)/;

/** Whether `word` is or contains a path or a file name. */
export function containsPath(word: string): boolean {
  return /\w\/|\/\w/.test(word) || splitTokens(word).some((token) => PATH.test(token));
}

/**
 * The terms of `content` that belong to one project: paths and file names that are not quoted from two projects, and
 * the words of a code span or a relative path that are quoted from exactly one.
 */
export function findProjectTerms(content: string, quotes: readonly Quote[]): string[] {
  const countProjects = (token: string): number =>
    new Set(quotes.filter(({ text }) => text.toLowerCase().includes(token.toLowerCase())).map(({ project }) => project))
      .size;
  const codeTokens = new Set([...content.matchAll(CODE_SPAN)].flatMap(([, span = '']) => splitTokens(span)));
  return [...new Set(splitTokens(content))].filter((token) => {
    if (ROOTED_PATH.test(token)) return true;
    if (PATH.test(token)) return countProjects(token) < 2;
    return (codeTokens.has(token) || token.includes('/')) && /^\p{L}/u.test(token) && countProjects(token) === 1;
  });
}

/** The project with the most sessions among the quotes that contain one of `terms`, or else among all quotes. */
export function findSourceProject(quotes: readonly Quote[], terms: readonly string[]): string | undefined {
  const matchingQuotes = quotes.filter(({ text }) => terms.some((term) => text.includes(term)));
  const projects = [...Map.groupBy(matchingQuotes.length > 0 ? matchingQuotes : quotes, ({ project }) => project)];
  return projects.sort(([, left], [, right]) => countSessions(right) - countSessions(left))[0]?.[0];
}

function splitTokens(text: string): string[] {
  return (text.match(TOKEN) ?? []).map((token) => token.replace(/[.:]+$/, ''));
}
