// Checks that the fast path and a full parse produce equal results: tsx eval/check-fast-path.ts <corpus directory>
import { isDeepStrictEqual } from 'node:util';
import { sumValues } from '../lib/base/collections.ts';
import { mineFile } from '../lib/mine/mine-file.ts';
import { discoverTranscripts } from '../lib/agents/transcripts/discover.ts';

const [corpusDirectory] = process.argv.slice(2);
if (!corpusDirectory) throw new Error('Usage: tsx eval/check-fast-path.ts <corpus directory>');
const { files } = discoverTranscripts([{ path: corpusDirectory, format: null }]);
if (files.length === 0) throw new Error(`Expected transcripts in the corpus directory ${corpusDirectory}, found none.`);

const mismatchedFiles: typeof files = [];
for (const file of files) {
  const fastPathResult = await Array.fromAsync(mineFile({ file, from: null }));
  const fullParseResult = await Array.fromAsync(mineFile({ file, from: null, plain: true }));
  if (!isDeepStrictEqual(fastPathResult, fullParseResult)) mismatchedFiles.push(file);
}
for (const { path } of mismatchedFiles) console.log(`Differs: ${path}`);
const megabytes = Math.round(sumValues(files.map(({ size }) => size)) / 1e6);
console.log(
  `${files.length - mismatchedFiles.length} of ${files.length} transcripts (${megabytes} MB) give the same results.`,
);
process.exitCode = mismatchedFiles.length > 0 ? 1 : 0;
