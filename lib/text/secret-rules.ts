import { buildAlternation } from './alternation.ts';
import type { RedactionRule } from './redaction-rule.ts';
import { endsWithQuote, isAssignedSecret, isLiteral, isPasswordLike, isProse, isRandom } from './secret-values.ts';
import { TOKEN_RULES } from './token-rules.ts';

const SECRET_WORD =
  /pass(?:word|wd|phrase)|secret|token|credentials?|(?:api|access|private|signing|encryption|master|license|account|auth|role|app)[_ -]?key|_(?:pass|pwd?|auth|pat)|;pwd|\b(?:db)?(?:pass|pw)(?==|": ?")/
    .source;
// What may follow the secret word in a name: `SECRET_KEY_BASE` contains a secret, `TOKEN_FILE` does not.
const NAME_SUFFIX = /(?:[_-]?(?:key|base|value|hash|prod|production|staging|dev|test|old|new|\d{1,2})){0,2}/.source;
const SECRET_NAME = `(?:${SECRET_WORD})${NAME_SUFFIX}`;
const NAME_KEYWORDS = [
  'passw',
  'passp',
  'secret',
  'token',
  'credential',
  'key',
  'pwd',
  '_pass',
  '_auth',
  '_pat',
  '_pw',
];
const SHORT_NAME_KEYWORDS = ['pass=', 'pass"', 'pw=', 'pw"'];

const DOUBLE_QUOTED = /(?:[^"\\\n]|\\[^"\n]|\\"(?![\s,}]|$)){1,4096}/.source;
// With the ways in which the shell, YAML and SQL embed a single quote.
const SINGLE_QUOTED = /(?:[^'\n]|'\\''|'"'"'|''(?!')){1,4096}/.source;
const UNQUOTED = /(?:[^\s"'`\\=:]|\\[$!&#*])(?:[^\s"'`\\]|\\[ $!&#*();'](?!\n)){0,4096}/.source;
const VALUE = `((?<=")${DOUBLE_QUOTED}|(?<=')${SINGLE_QUOTED}|${UNQUOTED})`;
const QUOTE = /(?:"""|\$'|\\?["'`])?/.source;
const ARGUMENTS = /\b(?:[^\n|;&\\]|\\[^]){0,300}?/.source;

/** Programs, and the flag after which they take a password. The same flag means other things to other programs. */
const PASSWORD_FLAGS: [programs: string[], flag: string][] = [
  [['mysql', 'mysqldump', 'mysqladmin', 'mariadb', '7z'], '-p'],
  [['sshpass', 'mongo', 'mongosh', 'mongodump', 'mongorestore'], '-p ?'],
  [['docker login', 'podman login', 'registry login', 'az login', 'oc login'], '-p ?'],
  [['sqlcmd', 'zip', 'unzip', 'mosquitto_pub', 'mosquitto_sub'], '-P '],
  [['ldapsearch', 'ldapadd', 'ldapmodify', 'add-generic-password'], '-w '],
  [['redis-cli'], '-a '],
  [['gh secret set'], '(?:-b|--body)[ =]'],
];
const PASSWORD_FLAG = PASSWORD_FLAGS.map(([programs, flag]) => `(?:${programs.join('|')})${ARGUMENTS}\\s${flag}`);
const PORT_MAPPING = /^(?:[\d.]+:)?\d+:\d+$/;
const USER_FLAG = `\\b(?:curl|https?(?= )|xh)${ARGUMENTS}\\s(?:-[a-zA-Z]{0,4}u|--user|--proxy-user|--auth|(?<=http |https |xh )-a)[ =]?`;
const STDIN_FLAG = /(?:--password-stdin|--with-token|sudo -S|chpasswd|gh secret set)/.source;
const STDIN_KEYWORDS = ['-password-stdin', '-with-token', 'sudo -s', 'chpasswd', 'gh secret set'];

/** Secrets that are recognized by the name, flag or sentence around them. */
const CONTEXT_RULES: RedactionRule[] = [
  {
    kind: 'url_password',
    pattern:
      /(:\/\/(?:\[REDACTED:token\]|[^\s:@/[]{0,128}):)([^\s/"'`]{1,256}(?=@)|(?!\d+\/)[^\s@"'`]{1,256}(?=@[\w.-]{3})|(?!\d+\W)[^\s/@"'`]{4,256}(?=…|\.{3}))/g,
    keywords: ['@', '…', '...'],
    confirm: isLiteral,
  },
  { kind: 'url_password', pattern: /(:\/\/)([\w-]{24,256})(?=@)/g, keywords: ['@'] },
  {
    kind: 'auth_header',
    pattern:
      /(authorization\\?["']?\s{0,3}[:=]\s{0,3}\\?["']?(?:(?:bearer|basic|token|digest|bot) +)?|\bbearer +(?=[\w.~+/=-]{16}))([\w.~+/=:-]{6,})/gi,
    keywords: ['authorization', 'bearer'],
    confirm: (secret, before) =>
      isLiteral(secret, before) && (/(?:bearer|basic|token|digest|bot) +$/i.test(before) || /[\d_=]/.test(secret)),
  },
  { kind: 'cookie', pattern: /(\bcookie: ?)([\w.-]{1,64}=[^\n"']{8,})/gi, keywords: ['cookie:'], confirm: isLiteral },
  {
    kind: 'secret',
    pattern: new RegExp(
      `((?<!REDACTED:)${SECRET_NAME}${buildAlternation([
        // A YAML block scalar, the `name` and `value` pair of Kubernetes, and an assignment with or without a type.
        /: [|>]-?\r?\n[ \t]{1,40}/,
        /"?,?\s{1,40}"?value"?: ?/,
        /\\?["'`]?\]?(?:: ?str(?:ing)?(?= ?=))?[ \t]{0,24}(?::=|=>|\?=|[:=：])[ \t]{0,24}/,
      ])}${QUOTE})${VALUE}`,
      'gi',
    ),
    keywords: [...NAME_KEYWORDS, ...SHORT_NAME_KEYWORDS],
    confirm: isAssignedSecret,
  },
  {
    // Other keys are secrets only if they look generated: `PARTITION_KEY=customer_id_2024` is none.
    kind: 'secret',
    pattern: /(_KEY["']? ?[=:] ?["']?|[?&](?:key|sig|signature)=)([\w+/=%-]{16,})/g,
    keywords: ['_key', 'key=', 'sig=', 'signature='],
    confirm: (value) => isRandom(value) || (/[A-Za-z\d]{12}/.test(value) && isPasswordLike(value)),
  },
  {
    kind: 'secret',
    pattern: new RegExp(
      `((?:--(?:[a-z]{1,12}-){0,2}(?:password|passwd|passphrase|pass|token|secret|api-key)|-(?:store|key)pass) +${QUOTE}|-pass(?:in|out)? ["']?pass:)(?!-|id=)${VALUE}`,
      'g',
    ),
    keywords: ['-pass', '-token ', '-secret ', '-api-key ', '-storepass', '-keypass'],
    confirm: (secret, before, after) => isLiteral(secret, before) && !isProse(secret, after),
  },
  {
    kind: 'secret',
    pattern: new RegExp(`(\\b(?:${PASSWORD_FLAG.join('|')})${QUOTE})${VALUE}`, 'g'),
    keywords: PASSWORD_FLAGS.flatMap(([programs]) => programs),
    confirm: (secret, before) => isLiteral(secret, before) && !PORT_MAPPING.test(secret),
  },
  {
    // `user:password`. An opening quote precedes the user name.
    kind: 'secret',
    pattern: new RegExp(
      `(${USER_FLAG}["']?[^\\s:"'[]{0,128}:${QUOTE})((?<="[^\\s:"']{0,128}:|:")${DOUBLE_QUOTED}|(?<='[^\\s:"']{0,128}:|:')${SINGLE_QUOTED}|${UNQUOTED})`,
      'g',
    ),
    keywords: ['curl', 'http ', 'https ', 'xh'],
    confirm: (secret, before) => isLiteral(secret, /'[^\s:]*:$/.test(before) ? "'" : before),
  },
  {
    // Standard input from a here-string or a here-document.
    kind: 'secret',
    pattern: new RegExp(`(${STDIN_FLAG}[^\\n<|;&]{0,200}(?:<<< ?|<<-? ?["']?\\w{1,40}["']?\\n)${QUOTE})${VALUE}`, 'g'),
    keywords: STDIN_KEYWORDS,
    confirm: isLiteral,
  },
  {
    // Standard input from a pipe.
    kind: 'secret',
    pattern: new RegExp(
      `(\\b(?:echo(?: -n)?|printf(?: ["']?%s(?:\\\\n)?["']?)?) ${QUOTE})${VALUE}(?=["']? ?\\|[^\\n|;&]{0,200}${STDIN_FLAG})`,
      'g',
    ),
    keywords: STDIN_KEYWORDS,
    confirm: isLiteral,
  },
  {
    kind: 'secret',
    pattern: new RegExp(
      `(\\b(?:password|passphrase|passwort|api key|secret|token)(?: (?:for|of|on|to)(?: [\\w.@-]{1,40}){1,3}?)? (?:is|was|ist|(?<=pass\\w{4,6} )to)(?: now| still)?:? ${QUOTE})${VALUE}`,
      'gi',
    ),
    keywords: ['passw', 'passphrase ', 'api key ', 'secret ', 'token '],
    confirm: (secret, before) =>
      secret.length >= 6 &&
      isLiteral(secret, before) &&
      (isPasswordLike(secret) || /^[\w-]*\d{4}/.test(secret) || /pass\w+ (?:is|was|ist):? ["']$/i.test(before)),
  },
  {
    // No operator between name and value: SQL, .netrc, a Dockerfile, `config set`, and scripts without spaces.
    kind: 'secret',
    pattern: new RegExp(
      `((?:(?:password|identified by|secret_access_key|_authtoken|(?:ENV|setenv|set) [\\w.-]{0,40}(?:token|secret|api_key)) {1,4}|(?:パスワード|密码|密碼|비밀번호)[は是为는:： ]{1,3})["']?)((?<=')${SINGLE_QUOTED}|(?<=")${DOUBLE_QUOTED}|[!#-&(-;=?-_a-~]{6,256})`,
      'gi',
    ),
    keywords: ['password', 'identified by', 'secret', 'token', 'api_key', 'パスワード', '密码', '密碼', '비밀번호'],
    confirm: (secret, before) =>
      isLiteral(secret, before) && (endsWithQuote(before) || /_key $/i.test(before) || isPasswordLike(secret)),
  },
  {
    // A line of `.pgpass`.
    kind: 'secret',
    pattern: /(:[56]43\d:[\w*-]{1,64}:[\w*-]{1,64}:)([^\s"'`]{1,256})/g,
    keywords: [':0000:'],
    confirm: isLiteral,
  },
  {
    kind: 'secret',
    pattern: /(<(?:password|secret|token|apikey)>)([^<\n]{1,256})(?=<\/)/gi,
    keywords: ['<password', '<secret', '<token', '<apikey'],
    confirm: isLiteral,
  },
  {
    // Any other punctuation after a name, and a key given as the user name, if the value looks generated.
    kind: 'secret',
    pattern:
      /((?:pass(?:word|wd|code)|secret|token|\bpwd?(?=:))[a-z_']{0,12}[\s*|:=→("'`-]{1,12}| -u ?(?=\w{8,256}:(?!\S)))([\w$+!@#%^&][\w$+/!@#%^&*-]{7,255})/gi,
    keywords: ['passw', 'passcode', 'secret', 'token', 'pw:', 'pwd:', ' -u'],
    confirm: (secret) => isRandom(secret) && /\d/.test(secret),
  },
  {
    // The rest of a shell word that is quoted in parts, such as `'ab'"cd"`.
    kind: 'secret',
    pattern: /(=["']?\[REDACTED:secret\]["']{1,2})([^\s"',;)}\]]{1,256})/g,
    keywords: [':secret]'],
    confirm: isPasswordLike,
  },
];

export const SECRET_RULES: RedactionRule[] = [...TOKEN_RULES, ...CONTEXT_RULES];
