import { tokenizeText } from './tokenize.ts';
import { isAscii, splitWords } from './words.ts';

// In addition to the stop words of `tokenizeText`.
const ENGLISH_WORDS = new Set(
  'about after also any been before but could did does don had how if just more no not only other s should some such t than them they those very what where while who why would'.split(
    ' ',
  ),
);
// Articles, pronouns, prepositions, conjunctions, question words and auxiliary verbs, by language.
const WORDS_BY_LANGUAGE = {
  de: 'aber alle als am auch auf aus bei beim bin bis bitte da damit dann das dass dem den denn der des die diese diesem diesen dieser dieses doch du durch ein eine einem einen einer eines er es für gibt habe haben hat hier ich ihr im immer ist kann kannst kein keine können man mein meine mich mir mit muss nach nicht nie noch nur ob oder ohne schon sehr sein sich sie sind soll über um und uns unter vom von vor war warum weil welche wenn wer werden wie wir wird wo wurde zu zum zur',
  es: 'al algo antes aquí cada como cómo con cual cuál cuando cuándo de del desde después donde dónde el él ella en entre es esa ese eso esta está están estas este esto estos favor fue ha han hasta hay la las le les lo los más mi muy ni nos nunca o para pero por porque puede puedes que qué se ser si sí siempre sin sobre son su sus también tan te tiene todo todos tu un una uno unos y ya yo',
  fr: 'à après au aussi aux avant avec avoir ça ce cela ces cet cette chaque comme comment dans doit donc dont du elle est et été être faut il ils jamais je leur ma mais mes moi mon ne notre nous ont ou où par pas peut peux plus pour pourquoi qu quand quel quelle qui quoi sa sans ses sont sous sur toujours tous tout très une votre vous d j l n',
  it: 'agli ai alla alle anche che chi ci col cosa dal dalla degli dei della delle dello di dopo dove è essere gli hanno ho io mai mio molto negli nei nel nella non ogni per perché più può puoi quale quando quello questa questo sempre senza sono sul sulla tra tutti tutto',
  nl: 'aan altijd bij dan dat deze dit een geen heb hebben heeft het hoe ik kan kun maar met mijn moet naar niet nog nooit om ook op uit van voor waar waarom wat wij worden wordt zijn zo zonder',
  pl: 'aby ale bez być co czy dla dlaczego gdy gdzie jak jest jeśli już która które który lub na nigdy od oraz po proszę przed przez są się ta tak tego tylko tym w z za zawsze że',
  pt: 'ao aos até com das depois dos e é ela ele em essa esse estão eu foi há isso isto já meu minha muito não nas num numa onde os pela pelo pode qual são sem seu sua também tão tem uma você',
  sv: 'aldrig alltid att av det detta efter eller ett från för har hur inte jag med när och på ska som till vad varför vi är',
  ru: 'а без бы был была было быть в вот все всё всегда вы где да для до его если есть ещё же за и из или их к как какой когда который ли мне можно мы на надо не нет никогда но нужно о он она они от очень по под пожалуйста после почему при с так там то только ты у уже что чтобы эта эти это этот я',
  uk: 'або але від де є з завжди і коли ми ніколи після та треба це цей чи чому що щоб як якщо',
  tr: 'ama asla bir bu çok daha değil gibi için ile ki lütfen mı mu nasıl neden şu ve veya',
  id: 'ada adalah akan apa atau bisa dari dengan harus ini itu jangan jika juga ke kenapa kita pada saya selalu sudah tidak tolong untuk yang',
  vi: 'bạn bị các cho có của cũng đã đang để được hãy khi không là luôn một này nếu những rất sao sẽ tại thì tôi trong và với',
  hi: 'आप इस एक और कर करें का कि की के को क्या क्यों था नहीं ने पर भी में मैं यह लिए वह से हम है हैं हो',
  ar: 'أن أو إذا إلى التي الذي على عن في كان كل كيف لا لماذا ما مع من هذا هذه هل هو هي',
};
const FOREIGN_WORDS = new Set(Object.values(WORDS_BY_LANGUAGE).join(' ').split(' '));
// Content words in English or in code. They are function words only in a text that has other foreign ones.
const HOMOGRAPHS = new Set(
  'ai bin ci col com d die dos du e es hat im j l man n nas num op os per plus po sa sans sin su todo todos w war y z'.split(
    ' ',
  ),
);
// These scripts attach function words to content words, or have no spaces.
const ATTACHED_WORDS = [
  // Japanese writes particles and inflections in hiragana.
  '[ぁ-ゟ]+',
  '为什么|為什麼|[我你他它][们們]?|[这這那哪][个個些样樣里裡]?|[什怎][么麼]|[一每][个個]|一下|可以|应该|應該|需要|必须|必須|不要|如果|因为|因為|所以|但是|时候|時候|总是|總是|[没沒]有|[的了是在和把被吗嗎呢吧就都也很]',
  '(?:해 ?주세요|해 ?줘|하세요|하십시오|합니다|입니다|습니다|해야|하도록|에서|으로|에게|[은는이가을를의에와과도로])(?![가-힣])',
  'ที่|และ|ของ|ให้|ได้|เป็น|ไม่|ต้อง|ด้วย|กรุณา|ครับ|ค่ะ|ทำไม|เสมอ',
];
const ATTACHED_WORD = new RegExp(ATTACHED_WORDS.join('|'), 'g');

/** Tokenizes `text` without its function words, which include negations: the result is its topic, not its meaning. */
export function tokenizeTopic(text: string): string[] {
  const words = splitWords(
    isAscii(text) ? text.toLowerCase() : text.normalize('NFKC').toLowerCase().replace(ATTACHED_WORD, ' '),
  );
  const candidates = words.filter((word) => !ENGLISH_WORDS.has(word));
  const isForeign = candidates.some((word) => FOREIGN_WORDS.has(word) && !HOMOGRAPHS.has(word));
  return tokenizeText((isForeign ? candidates.filter((word) => !FOREIGN_WORDS.has(word)) : candidates).join(' '));
}
