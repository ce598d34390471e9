export interface RedactionRule {
  kind: string;
  /** A global regex of two adjacent groups: a preserved prefix, possibly empty, and the secret. */
  pattern: RegExp;
  /** Every match contains one of these, ignoring case. `0` matches any digit. */
  keywords: string[];
  /** Rejects false positives. `before` ends with the first group; `after` is the text that follows the match. */
  confirm?(secret: string, before: string, after: string): boolean;
}
