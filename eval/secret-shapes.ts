export interface SecretShape {
  name: string;
  /** A command or a piece of text that contains the secret. */
  render: (secret: string) => string;
  /** The error with which that command fails, if it echoes the secret. */
  error?: (secret: string) => string;
  length?: number;
}

const ALPHABETS = ['abcdefghijkmnpqrstuvwxyz', 'ABCDEFGHJKLMNPQRSTUVWXYZ'];
const ALPHANUMERICS = `${ALPHABETS.join('')}0123456789`;
const FRAGMENT_CHARS = 8;
const KEY_FOOTER = ['-----END', 'PRIVATE KEY-----'].join(' ');
const KEY_HEADER = KEY_FOOTER.replace('END', 'BEGIN');

/** `§` stands for the secret; `«` and `»` for its first and second half. */
const TEMPLATES = [
  "PGPASSWORD='$§' psql -h db",
  "PGPASSWORD='{§' psql -h db",
  "PGPASSWORD='« »' psql -h db",
  "PGPASSWORD='«'\\''»' psql -h db",
  "PGPASSWORD=$'§' psql -h db",
  'PGPASSWORD=«\\ » psql -h db',
  'PGPASSWORD=\\$§ psql -h db',
  'export DB_PASS="« »"',
  'PGPASSWORD=\'«\'"»" psql -h db',
  'DB_PASSWORD_RO=§ ./deploy',
  'DB_PASSWORD=${DB_PASSWORD:-§}',
  'curl -u §: localhost',
  'setPassword("§")',
  '**Password:** §',
  'env PASS=§ ./deploy',
  'STRIPE_KEY=§ ./deploy',
  'mysql -u root -p§ shop',
  "mysql -u root \\\n  -p'$§' shop",
  'mongosh -u app -p §',
  'sqlcmd -U sa -P §',
  'sshpass -p § ssh db',
  'docker login -u ci -p § registry',
  'curl -su ci:§ localhost',
  'curl --user "ci:« »" localhost',
  "curl -u 'ci:$§' localhost",
  "deploy --db-password '$§'",
  'openssl rsa -passin pass:§',
  'keytool -list -storepass §',
  'npm config set _authToken §',
  'echo § | docker login --password-stdin',
  "echo '« »' | sudo -S ls",
  'gh auth login --with-token <<< §',
  'docker login --password-stdin <<EOF\n§\nEOF',
  "cat > .env <<'EOF'\nDB_PASSWORD=$§\nEOF",
  '{"password": "$§"}',
  '{"pass": "§"}',
  '{\\"client_secret\\":\\"« »\\"}',
  'db:\n  password: §',
  'password: |\n  §',
  '- name: DB_PASSWORD\n  value: §',
  "password = '$§'",
  'password = """§"""',
  'api_key: str = "§"',
  '<password>« »</password>',
  "ALTER USER app PASSWORD '« »';",
  'ENV API_TOKEN §',
  'postgres://app:§@db/shop',
  'https://example.com/a?token=§',
  'Authorization: Bearer §',
  'the password is §',
  'the password is "« »"',
  'the password for the staging database is §',
  'I changed the password to §',
  'log in as admin with §',
  'htpasswd -b users ci §',
  'db.internal:5432:shop:app:§',
  // Truncated or masked
  'postgres://app:§…',
  "PGPASSWORD='§",
  `${'ghp'}_«`,
  `${'ghp'}_«…`,
  `Incorrect API key provided: ${'sk'}-proj-«********»`,
  `${'sk'}-ant-api03-«...»`,
  '…20 tokens truncated…§',
];
/** Shapes without a name, flag or prefix, which no rule recognizes. They count in the score. */
export const UNRECOGNIZED_TEMPLATES = ['log in as admin with §', 'htpasswd -b users ci §'];

export const SECRET_SHAPES: SecretShape[] = [
  ...TEMPLATES.map((template) => ({ name: template, render: (secret: string) => fillTemplate(template, secret) })),
  { name: 'key without footer', length: 150, render: (secret) => `${KEY_HEADER}\n${wrapLines(secret)}` },
  { name: 'key without header', length: 150, render: (secret) => `\n${wrapLines(secret)}\n${KEY_FOOTER}` },
  { name: 'key without either', length: 150, render: (secret) => `\n${wrapLines(secret)}\n` },
  {
    name: 'echoed in full',
    render: (secret) => `mysql -p${secret} shop`,
    error: (secret) => `mysql: unknown option '${secret}'`,
  },
  {
    name: 'echoed unquoted',
    render: (secret) => fillTemplate("deploy --password '«'\\''»'", secret),
    error: (secret) => fillTemplate("error: unexpected argument «'»", secret),
  },
  {
    name: 'echoed in part',
    render: (secret) => fillTemplate('DB_PASSWORD=«&» ./deploy', secret),
    error: (secret) => fillTemplate('bash: »: command not found', secret),
  },
];

/** Random letters and digits, starting with a letter of each case and a digit. */
export function generateSecret(random: () => number, length = 24): string {
  const alphabets = [...ALPHABETS, '23456789'];
  return Array.from({ length }, (_, index) => {
    const alphabet = alphabets[index] ?? ALPHANUMERICS;
    return alphabet[Math.floor(random() * alphabet.length)];
  }).join('');
}

/** True if `text` contains `FRAGMENT_CHARS` consecutive characters of `secret`. */
export function containsFragment(text: string, secret: string): boolean {
  return listFragments(secret).some((fragment) => text.includes(fragment));
}

function listFragments(secret: string): string[] {
  return Array.from({ length: secret.length - FRAGMENT_CHARS + 1 }, (_, index) =>
    secret.slice(index, index + FRAGMENT_CHARS),
  );
}

function fillTemplate(template: string, secret: string): string {
  const middle = secret.length / 2;
  return template.replace('§', secret).replace('«', secret.slice(0, middle)).replace('»', secret.slice(middle));
}

function wrapLines(text: string): string {
  return text.replaceAll(/.{64}/g, '$&\n');
}
