/** A function, because a hook that imports a constant would load its Unicode properties on every call. */
export function createNegationPattern(): RegExp {
  return /(?<![\p{L}-])(?:not|no|never|none|cannot|without|avoid|stop|unless|except|instead|rather|\p{L}+n['’]t|dont|neither|nor|nothing|forbidden|prohibited|disallowed|niet|nooit|geen|inte|ikke|aldrig|nigdy|mai|nicht|kein\p{L}*|nie|niemals|ohne|pas|jamais|sans|nunca|sin|não|non|не|нет|никогда|без)(?![\p{L}-])|ない|ません|禁止|[不别勿没]|않|금지|말/giu;
}

export function hasNegation(text: string): boolean {
  return createNegationPattern().test(text);
}
