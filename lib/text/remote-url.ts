import querystring from 'node:querystring';

// Over HTTP, the user name is often a token. Over SSH, it is part of the address.
const WEB_LOGIN = /^(\s*(?:\w+::)?(?:https?|ftps?):\/\/)(.*)@/is;
const PASSWORD = /^(\s*[\w+:]+:\/\/[^/:@]*):(.*)(?=@)/s;

/** Returns the git remote `url` without credentials, for display. */
export function stripCredentials(url: string): string {
  return url.replace(WEB_LOGIN, '$1').replace(PASSWORD, '$1');
}

/** Masks every part of the credentials of `url` in `text`, which is git's output. */
export function redactUrlCredentials(text: string, url: string): string {
  const login = (WEB_LOGIN.exec(url) ?? PASSWORD.exec(url))?.[2] ?? '';
  // A short name before a password is no secret, and may be part of any word.
  const parts = login
    .replace(/^\w{1,12}:(?=.)/, WEB_LOGIN.test(url) ? '' : '$&')
    .split(/[:@/#?]/)
    .filter(Boolean);
  const secrets = parts.flatMap((part) => [part, querystring.unescape(part)]);
  return secrets
    .sort((left, right) => right.length - left.length)
    .reduce((redacted, secret) => redacted.replaceAll(secret, '***'), text.replaceAll(url, stripCredentials(url)));
}
