import type { RedactionRule } from './redaction-rule.ts';

// `git@host` is a remote, `noreply@` is not personal, and `icon@2x.png` is a file.
const NON_PERSONAL_ADDRESS =
  /^(?:git|no-?reply)@|\.(?:png|jpe?g|svg|webp|gif|[cm]?[jt]sx?|json|md|rb|patch|tgz|service|timer|socket)$/i;

// `user@host` as the login of a machine, not as a mailbox.
const MACHINE_LOGIN = /^(?:root|ubuntu|ec2-user)@|\.(?:local|localdomain|internal|lan|svc|gserviceaccount\.com)$/i;
const BEFORE_LOGIN =
  /(?:\b(?:ssh|sftp|mosh|ssh-copy-id)(?: -\S+(?: [^\s-]\S*)?)*|--(?:context|cluster|host)|use-context)[ =]["']?$/;
const AFTER_LOGIN = /^(?::[\w~/]|: Permission denied|'s password)/;
const MAX_TEST_CARD_DISTINCT_DIGITS = 3;

export const PERSONAL_RULES: RedactionRule[] = [
  {
    kind: 'email',
    pattern: /()(?<![\w.%+-]|:\/\/)([\w.%+-]{1,64}@(?:[a-z\d-]{1,63}\.){1,8}[a-z]{2,24})(?![\w-])/gi,
    keywords: ['@'],
    confirm: (address, before, after) =>
      !NON_PERSONAL_ADDRESS.test(address) &&
      !MACHINE_LOGIN.test(address) &&
      !BEFORE_LOGIN.test(before) &&
      !AFTER_LOGIN.test(after),
  },
  {
    kind: 'phone',
    pattern:
      /()(?<![\w.+/:-])((?:\+?1[ .-])?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}|\+[1-9]\d{0,2}(?:[ -]\(?\d{1,8}\)?){2,5})(?![\w/:-]|\.\d)/g,
    keywords: ['000-0000', '000.0000', '+0'],
    confirm: (number) => extractDigits(number).length >= 10,
  },
  { kind: 'national_id', pattern: /()(?<![\w-])(\d{3}-\d\d-\d{4})(?![\w-])/g, keywords: ['000-00-0000'] },
  {
    kind: 'card',
    pattern: /()(?<![\w./-])([3-6]\d{3}[ -]?\d{4}[ -]?\d{4}[ -]?\d{3,4})(?![\w/-])/g,
    keywords: ['00000000', '0000 0000', '0000-0000'],
    confirm: (number) => hasValidLuhnChecksum(number) && !isTestCard(number),
  },
  {
    kind: 'bank_account',
    pattern: /()\b([A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3,7}(?: ?\d{1,3})?)\b/g,
    keywords: ['00'],
    confirm: isIban,
  },
  {
    kind: 'address',
    pattern:
      /()\b(\d{1,5} (?:[A-Z][a-z]{1,20} ){1,3}(?:Street|St|Avenue|Ave|Road|Rd|Boulevard|Blvd|Lane|Drive|Court))\b/g,
    keywords: ['0 '],
  },
];

function extractDigits(text: string): number[] {
  return (text.match(/\d/g) ?? []).map(Number);
}

/** Payment providers' test numbers repeat a few digits, as `4242 4242 4242 4242` does. */
function isTestCard(number: string): boolean {
  return new Set(extractDigits(number).slice(0, 12)).size <= MAX_TEST_CARD_DISTINCT_DIGITS;
}

function hasValidLuhnChecksum(number: string): boolean {
  const weighted = extractDigits(number)
    .reverse()
    .map((digit, index) => (index % 2 === 0 ? digit : digit * 2 - (digit > 4 ? 9 : 0)));
  return weighted.reduce((total, digit) => total + digit, 0) % 10 === 0;
}

function isIban(text: string): boolean {
  const compact = text.replaceAll(' ', '');
  const digits = (compact.slice(4) + compact.slice(0, 4)).replace(/[A-Z]/g, (letter) =>
    String(Number.parseInt(letter, 36)),
  );
  return BigInt(digits) % 97n === 1n;
}
