import type { PromptActivity } from '../../domain/activity.ts';
import { collapseWhitespace } from '../../text/truncate.ts';
import { clusterByTerms } from '../../text/clustering.ts';
import { tokenizeText } from '../../text/tokenize.ts';

/** A sentence that the user typed, with similar words, in several sessions. */
export interface RepeatedPrompt {
  text: string;
  prompts: PromptActivity[];
  sessionCount: number;
}

interface Sentence {
  text: string;
  terms: string[];
  prompt: PromptActivity;
}

const MIN_OVERLAP = 0.6;
const MIN_TERMS = 2;
const MIN_SENTENCE_BYTES = 15;
const MAX_SENTENCE_CHARS = 300;
const MAX_TYPED_LINES = 6;
const SENTENCE_END = /(?<=[.!?])\s+|(?<=[。！？])|\n/;
const NOT_PROSE = /^[[<{/$>|#]|^--|:\/\/|[:{};\\]$|^[^:]{0,20}\S: /;
const ACKNOWLEDGMENT_WORDS = new Set(
  tokenizeText(
    `yes yeah yep yup no nope ok okay sure fine good great nice perfect cool right correct thanks thank go ahead on
    continue proceed carry keep going let lets s sounds looks lgtm now again try done next all both just agree agreed
    makes sense works what about how think else one option pls much very where left off them well
    ja nein bitte danke mach weiter gut passt so genau oui non merci vas y continue d accord bien très c est
    sí si vale gracias adelante continúa sigue por favor sim obrigado pode continuar vai grazie bene procedi avanti
    да нет давай хорошо спасибо продолжай отлично дальше пожалуйста`,
  ),
);
const UNSPACED_ACKNOWLEDGMENT =
  /はい|お願い(?:いた)?します|ありがとう(?:ございます)?|(?:続け|進め)て|ください|それで|大丈夫です|好的|继续|繼續|谢谢|可以|没问题|네|좋아요?|계속|진행|해\s?(?:줘|주세요)|감사합니다/g;

/** Sorted by `sessionCount`, descending. Compares sentences, since a rule is often appended to different requests. */
export function findRepeatedPrompts(prompts: readonly PromptActivity[]): RepeatedPrompt[] {
  const clusters = clusterByTerms(prompts.flatMap(splitSentences), MIN_OVERLAP).filter(({ length }) => length > 1);
  const repeatedPrompts = clusters.map((cluster) => {
    const clusterPrompts = [...new Set(cluster.map(({ prompt }) => prompt))];
    return {
      text: findMostCommonText(cluster),
      prompts: clusterPrompts,
      sessionCount: new Set(clusterPrompts.map(({ session }) => session)).size,
    };
  });
  // The sentences of one pasted template count once.
  const coveredPrompts = new Set<PromptActivity>();
  return repeatedPrompts
    .sort((left, right) => right.sessionCount - left.sessionCount || right.text.length - left.text.length)
    .filter(({ prompts: clusterPrompts, sessionCount }) => {
      if (
        sessionCount < 2 ||
        clusterPrompts.filter((prompt) => coveredPrompts.has(prompt)).length > clusterPrompts.length / 2
      )
        return false;
      for (const prompt of clusterPrompts) coveredPrompts.add(prompt);
      return true;
    });
}

function splitSentences(prompt: PromptActivity): Sentence[] {
  const lines = prompt.text.split('\n').filter((line) => line.trim() !== '');
  // User-authored text precedes or follows pasted text.
  const typedLines = lines.length > MAX_TYPED_LINES ? [lines[0], lines.at(-1)] : lines;
  return typedLines
    .join('\n')
    .split(SENTENCE_END)
    .flatMap((fragment) => {
      const text = collapseWhitespace(fragment);
      if (Buffer.byteLength(text) < MIN_SENTENCE_BYTES || text.length > MAX_SENTENCE_CHARS || NOT_PROSE.test(text))
        return [];
      const words = tokenizeText(text.replace(UNSPACED_ACKNOWLEDGMENT, ' '));
      const terms = [...new Set(words)].filter((word) => !/^\d+$/.test(word));
      const significantTerms = terms.filter((term) => !ACKNOWLEDGMENT_WORDS.has(term));
      return significantTerms.length < MIN_TERMS ? [] : [{ text, terms, prompt }];
    });
}

function findMostCommonText(cluster: readonly Sentence[]): string {
  const groups = [...Map.groupBy(cluster, ({ text }) => text)];
  return groups.sort(([, left], [, right]) => right.length - left.length)[0]?.[0] ?? '';
}
