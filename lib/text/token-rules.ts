import type { RedactionRule } from './redaction-rule.ts';
import { isRandom } from './secret-values.ts';

/** Each provider's token prefixes, separated by spaces, and the pattern of the rest. */
const TOKEN_FORMATS: [prefixes: string, rest: RegExp][] = [
  ['sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-', /[\w-]{16,}/],
  ['sk-', /[A-Za-z0-9]{20,}/],
  ['sk_live_ sk_test_ rk_live_ rk_test_', /[A-Za-z0-9]{10,}/],
  ['whsec_', /[A-Za-z0-9+/]{20,}/],
  ['ghp_ gho_ ghu_ ghs_ ghr_', /[A-Za-z0-9]{20,}/],
  ['github_pat_', /\w{20,}/],
  ['glpat- glrt- gldt- glptt-', /[\w.-]{16,}/],
  ['AKIA ASIA', /[A-Z0-9]{16}\b/],
  ['AIza', /[\w-]{30,}/],
  ['ya29.', /[\w.-]{20,}/],
  ['GOCSPX- sb_secret_ dckr_pat_', /[\w-]{20,}/],
  ['xoxa- xoxb- xoxe- xoxo- xoxp- xoxr- xoxs- xapp-', /[A-Za-z0-9-]{10,}/],
  ['npm_ hf_ gsk_ r8_ sbp_ phx_ dop_v1_ shpat_ shpss_ lin_api_ ntn_ sntrys_ sntryu_', /[A-Za-z0-9]{30,}/],
  ['re_', /[A-Za-z0-9]{8}_[A-Za-z0-9]{20,}/],
  ['xai- pplx-', /[A-Za-z0-9]{32,}/],
  ['pypi-', /[\w-]{50,}/],
  ['SG.', /[\w-]{16,}\.[\w-]{16,}/],
  ['hvs. hvb.', /[\w-]{24,}/],
  ['AGE-SECRET-KEY-1', /[A-Z0-9]{40,}/],
];
const TELEGRAM_TOKEN = /\d{8,10}:AA[\w-]{30,}/.source;
const TOKEN = TOKEN_FORMATS.map(
  ([prefixes, rest]) => `(?:${prefixes.replaceAll('.', '\\.').replaceAll(' ', '|')})${rest.source}`,
).join('|');
const TOKEN_PREFIXES = TOKEN_FORMATS.flatMap(([prefixes]) => prefixes.split(' '));
const TOKEN_PREFIX = `(?:${TOKEN_PREFIXES.join('|').replaceAll('.', '\\.')})`;
const MASK = /(?:\*{3,80}|•{3,80}|\.{3}|…)/.source;
const LEADING_PREFIX = new RegExp(`^${TOKEN_PREFIX}(?:[a-z]{3}\\d\\d-)?`);
const MASKED_TEXT = new RegExp(MASK);
const KEY_LABEL = /[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----/.source;
const BASE64 = '[A-Za-z0-9+/]';
// With the indentation or line number that a viewer adds.
const LINE_BREAK = /(?:\r?\n|\\n)[ \t]{0,12}(?:\d{1,6}[\t→:])?/.source;

/** Secrets that are recognized by their own format, whole or in part. */
export const TOKEN_RULES: RedactionRule[] = [
  {
    kind: 'private_key',
    // A truncated key lacks its footer or its header. A header that is a quoted argument, as of `grep`, starts no key.
    pattern: new RegExp(
      `()(-----BEGIN ${KEY_LABEL}(?!["'\`] [\\w.$/-])[\\s\\S]*?(?:-----END [A-Z0-9 ]{0,40}-----|$)|(?<![\\w+/])(?:${BASE64}{4,76}={0,2}${LINE_BREAK}){1,200}-----END ${KEY_LABEL})`,
      'g',
    ),
    keywords: ['private key'],
  },
  {
    // The body of a PEM or OpenSSH key without its header: full lines, and a partial line at either end.
    kind: 'private_key',
    pattern: new RegExp(
      `(^|${LINE_BREAK})((?:${BASE64}{1,63}${LINE_BREAK})?${BASE64}{64,76}(?:${LINE_BREAK}${BASE64}{1,76}={0,2}(?![^\\r\\n\\\\"'…])){1,200})`,
      'g',
    ),
    keywords: ['\n', '\\n'],
    confirm: isRandom,
  },
  {
    kind: 'jwt',
    pattern: /()(?<![\w-])(eyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)?)/g,
    keywords: ['eyj'],
  },
  {
    kind: 'token',
    pattern: new RegExp(
      `(\\b|_|\\\\n|%[\\dA-F]{2}|\\[[\\d;]{1,12}m)((?:${TOKEN}|${TELEGRAM_TOKEN})(?:${MASK}[\\w-]{0,200})?)`,
      'g',
    ),
    keywords: [...TOKEN_PREFIXES, '0:aa'],
  },
  {
    // Truncated at the end, or masked in the middle.
    kind: 'token',
    pattern: new RegExp(`()\\b(${TOKEN_PREFIX}[\\w-]{0,60}(?:${MASK}[\\w-]{0,200})?)`, 'g'),
    keywords: TOKEN_PREFIXES,
    confirm: isPartialToken,
  },
  {
    // Truncated at the start, so that the prefix or name is lost.
    kind: 'token',
    pattern: /(…|\.{3}|\*{3}|truncated\] ?)([\w+/-]{12,200})/g,
    keywords: ['…', '...', '***', 'truncated]'],
    confirm: (fragment) => isRandom(fragment) && /\d/.test(fragment),
  },
  {
    kind: 'webhook',
    pattern: /(hooks\.slack\.com\/(?:services|workflows)\/|discord(?:app)?\.com\/api\/webhooks\/)([\w/-]{16,})/g,
    keywords: ['hooks.slack', '/webhooks/'],
  },
];

/** False for an identifier with the same prefix, such as `npm_config_cache`, and for a bare `sk-ant-...`. */
function isPartialToken(token: string): boolean {
  const rest = token.replace(LEADING_PREFIX, '');
  if (MASKED_TEXT.test(rest)) return /[A-Za-z\d]{3}/.test(rest) && /[A-Z\d]/.test(rest);
  return rest.length >= 8 && (isRandom(rest) || /^A[KS]IA[A-Z]*\d[A-Z\d]*$/.test(token));
}
