// Prints each rule that the keyless detector finds in the typed turns under a directory, for labelling.
// Usage: npx tsx eval/list-stated-rules.ts CORPUS
import { detectStatedRules } from '../lib/analyze/stated/detect.ts';
import { splitTypedAndPastedText } from '../lib/mine/typed-text.ts';
import { readCorpusTexts } from './corpus-texts.ts';

const [corpusDirectory] = process.argv.slice(2);
if (!corpusDirectory) throw new Error('Expected the corpus directory as the first argument, got none.');

const turns = readCorpusTexts(corpusDirectory)
  .turns.map((turn) => splitTypedAndPastedText(turn, '').typed)
  .filter((turn) => turn !== '');
const rules = turns.flatMap(detectStatedRules);
for (const { content, isSelfContained } of rules)
  console.log(`${isSelfContained ? 'stored' : 'needs context'}\t${JSON.stringify(content)}`);
console.log(
  `${rules.filter((rule) => rule.isSelfContained).length} rules stored from ${turns.length} distinct typed turns`,
);
