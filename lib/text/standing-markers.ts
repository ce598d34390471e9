/** A phrase that extends a sentence to all later work, in several languages. A regex source; needs the `iu` flags. */
export const STANDING_MARKER = `(?:${[
  'from now on|from here on(?: out)?|going forwards?|moving forward|henceforth|as a (?:general )?rule',
  'in (?:all )?future sessions|in (?:the )?future|for future reference',
  'ab jetzt|ab sofort|von nun an|vanaf nu|voortaan|från och med nu|od teraz|bundan sonra',
  'désormais|dorénavant|à partir de maintenant|a partir de ahora|de ahora en adelante',
  "a partir de agora|de agora em diante|d['’]ora in (?:poi|avanti)|отныне|впредь",
  '今後は|これからは|从现在(?:开始|起)|從現在(?:開始|起)|今后|앞으로는',
].join('|')})`;
