// Predicates that distinguish a secret from the variables, placeholders, code and prose that appear in the same position.
import { buildAlternation } from './alternation.ts';

const MIN_CLASS_CHANGE_RATE = 0.4;
const PLACEHOLDER = new RegExp(
  `^${buildAlternation([
    // A redaction marker, also a truncated one.
    /\[(?:REDACTED|[A-Z]{0,8} ?\[?…)|…|\.{3}|[a-z]{2,10}[_-][a-z_-]*\.{3}$/,
    /\$[{(]|\$[A-Z_][A-Z\d_]*(?![\w!@#%^*])|\$env:|%\w+%|%[a-z](?!\w)|[#%]?\{\{|#\{|process\.env|os\.environ/,
    /<[A-Za-z_/| .-]+(?:>|$)|[{[(][A-Za-z_ .]*[)\]}](?!\w)|(?:\*+|x{3,}|X{3,}|REDACTED)[,;)}]*$|(?:your|YOUR)[_-]/,
    /(?:true|false|null|none|nil|undefined|string|str|number|boolean|required|optional|read|write)[,;)}]*$/,
    /(?:True|False|None|include|omit|same-origin)[,;)}.]*$/,
    // The path of a file that contains the secret.
    /(?:~|\.{1,2}|\/[a-z]{3,7}|\/Users)\/[\w./-]*$/,
    // The quote before the value closed a string, as in `read -p "Password: " reply`.
    /\s|[),;]+(?:\s|$)/,
  ])}`,
);
const VARIABLE = /^\$(?:[a-z_][A-Za-z_]*\d?|\d)(?:$|[:/,;)]|->)/;
// Nested in double quotes, as in `sh -c "PASSWORD='$DB_PASS' app"`, a single-quoted reference does expand.
const QUOTED_REFERENCE =
  /^\$(?:\{.*\}|\(.*\)|(?:[A-Z\d]+_|[A-Z]{2}(?=PASS))*(?:PASS(?:WORD|WD)?|PWD?|TOKEN|SECRET|KEY)(?:_\w+)?$)/;
const TECHNICAL_TERM =
  /^(?:base\d\d|sha-?\d{1,3}|md5|oauth2|k8s|utf8|argon2\w{0,2}|pbkdf2|ed25519|[ehr]s256)(?:-[a-z]+)?\W?$/i;
const SYNTAX = /^(?:[{[(](?![^\s,:]*\d)|[<>|&][-+<>|&]?(?:$|[/(])|<<)/;
const CODE =
  /^(?:await|new|[A-Za-z_][\w?!]*(?:\.[A-Za-z_][\w?!]*)*[([].*|[a-z]+(?:\??\.[A-Za-z_]+)+[,;)]*|(?:[a-z_]*(?:[Pp]assword|[Tt]oken|[Ss]ecret|[Kk]ey)|pass)[,;)}].*)$/;

/** False for a variable, a placeholder or a redaction marker. `before` ends with the opening quote, if any. */
export function isLiteral(value: string, before: string): boolean {
  if (before.endsWith("'") && value.startsWith('$')) return !QUOTED_REFERENCE.test(value);
  if (PLACEHOLDER.test(value)) return false;
  if (before.endsWith("'")) return true;
  return !VARIABLE.test(value) && (before.endsWith('"') || !SYNTAX.test(value));
}

/** For the value in `name = value` or `name: value`, where the name denotes a secret. */
export function isAssignedSecret(value: string, before: string, after: string): boolean {
  if (!isLiteral(value, before) || /^\d{1,3}[,;)]*$/.test(value)) return false;
  // `API_KEY= command` runs the command with the variable empty.
  if (/[A-Z]= $/.test(before) && /^[a-z]{1,12}$/.test(value) && /^ [-\w]/.test(after)) return false;
  if (endsWithQuote(before) || /[A-Z]=$/.test(before)) return true;
  if (CODE.test(value) || (/^\d{1,5}[,;)]*$/.test(value) && !/pass\w*\W*$/i.test(before))) return false;
  return before.endsWith('=') || !isProse(value, after);
}

export function endsWithQuote(text: string): boolean {
  return /["'`]$/.test(text);
}

/** True if `value` is a plain word and `after` continues the sentence, as in "the token: it expires". */
export function isProse(value: string, after: string): boolean {
  return /^\p{L}[\p{Ll}']*[,.]?$/u.test(value) && /^ (?:\/ )?\p{L}/u.test(after);
}

/** True if `value` mixes letters with digits or symbols in a way that words, paths and versioned names do not. */
export function isPasswordLike(value: string): boolean {
  if (TECHNICAL_TERM.test(value)) return false;
  return /[A-Za-z]\d|\d[A-Za-z]|[!@#$%^&*+~]\w/.test(value) || isRandom(value);
}

/** True if `value` changes between upper case, lower case and digits as often as generated tokens do. */
export function isRandom(value: string): boolean {
  const runCount = value.match(/[a-z]+|[A-Z]+|\d+/g)?.length ?? 0;
  return /[a-z]/.test(value) && /[A-Z]/.test(value) && runCount > MIN_CLASS_CHANGE_RATE * value.length;
}
