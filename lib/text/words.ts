const NOT_ASCII = /[\u0080-\uffff]/;

/** Unicode properties take milliseconds to load, which a hook on ASCII text need not spend. */
export function isAscii(text: string): boolean {
  return !NOT_ASCII.test(text);
}

/** The runs of letters and digits in `text`, in any script. */
export function splitWords(text: string): string[] {
  return text.match(isAscii(text) ? /[a-zA-Z\d]+/g : /[\p{L}\p{M}\p{N}]+/gu) ?? [];
}
