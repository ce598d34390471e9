import type { Check } from '../../domain/check.ts';
import type { Matcher } from '../../domain/matcher.ts';

/** Returns one sentence. It contains the matchers' values, which are untrusted text. */
export function describeCheck(check: Check): string {
  const sentence = `${check.branch ? `on branch ${check.branch}, ` : ''}${describeRule(check)}.`;
  return sentence.charAt(0).toUpperCase() + sentence.slice(1);
}

function describeRule(check: Check): string {
  if (check.kind === 'forbid') return `do not ${describeAction(check.call, 'imperative')}`;
  const [required, call] = [describeAction(check.required, 'imperative'), describeAction(check.call, 'gerund')];
  if (check.kind === 'require_after') return `after ${call}, ${required} in the same turn`;
  return check.required.kind === 'path_glob'
    ? `${required} before ${call}`
    : `${required} successfully after the last edit and before ${call}`;
}

function describeAction({ kind, value }: Matcher, form: 'imperative' | 'gerund'): string {
  const patterns = [value]
    .flat()
    .map((pattern) => `\`${pattern}\``)
    .join(' or ');
  if (kind === 'path_glob') return `${form === 'gerund' ? 'changing' : 'change'} ${patterns}`;
  const objects = { command_prefix: '', regex: 'a command that matches ', phrase_set: 'a command that contains ' };
  return `${form === 'gerund' ? 'running' : 'run'} ${objects[kind]}${patterns}`;
}
