import { redactSecrets } from '../text/redact.ts';
import { isPasswordLike } from '../text/secret-values.ts';

const GRAM_CHARS = 6;
const MIN_FRAGMENT_CHARS = 8;
const MAX_SECRET_CHARS = 200;
const MAX_GRAM_COUNT = 20_000;
const SEARCHED_CHARS = 8000;
const SECRET_MARKER = /\[REDACTED:(?:secret|token|url_password|auth_header)\]/;

/**
 * The secrets seen in one transcript, in memory only. An error or a later command can repeat one, whole or in part,
 * without the name or flag by which redaction recognizes it.
 */
export class EchoedSecrets {
  readonly #grams = new Set<string>();
  readonly #secrets = new Set<string>();

  /** Records the secrets of `rawText`, and redacts all recorded ones in `excerpt`, its sanitized form. */
  recordAndRedact(rawText: string, excerpt: string): string {
    if (SECRET_MARKER.test(excerpt))
      redactSecrets(rawText.slice(0, SEARCHED_CHARS), (secret) => this.#recordSecret(secret));
    return this.redactEchoes(excerpt);
  }

  redactEchoes(text: string): string {
    if (this.#grams.size === 0) return text;
    let result = '';
    let copiedEnd = 0;
    for (let start = 0; start + GRAM_CHARS <= text.length; start++) {
      let end = start;
      while (this.#grams.has(text.slice(end, end + GRAM_CHARS))) end++;
      if (end === start) continue;
      const fragment = text.slice(start, end + GRAM_CHARS - 1);
      if (this.#secrets.has(fragment) || (fragment.length >= MIN_FRAGMENT_CHARS && isPasswordLike(fragment))) {
        result += `${text.slice(copiedEnd, start)}[REDACTED:secret]`;
        copiedEnd = start + fragment.length;
      }
      start = end;
    }
    return (result + text.slice(copiedEnd)).toWellFormed();
  }

  #recordSecret(secret: string): void {
    // A password such as `postgres` is also an ordinary word of the commands and errors around it.
    const isDistinctive = isPasswordLike(secret) || secret.includes(' ');
    if (!isDistinctive || secret.includes('[REDACTED') || this.#grams.size >= MAX_GRAM_COUNT) return;
    const unescaped = secret.replaceAll(/'\\''|'"'"'/g, "'").replaceAll(/\\(.)/g, '$1');
    for (const variant of [secret, unescaped]) {
      const value = variant.slice(0, MAX_SECRET_CHARS);
      this.#secrets.add(value);
      for (let index = 0; index + GRAM_CHARS <= value.length; index++) {
        this.#grams.add(value.slice(index, index + GRAM_CHARS));
      }
    }
  }
}
