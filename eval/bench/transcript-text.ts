/** Seeded random text for generated transcripts. */
export interface TextGenerator {
  /** An integer in [0, `limit`). */
  generateInteger(limit: number): number;
  pickElement<T>(choices: readonly T[]): T;
  /** A length with median `medianLength` and a long-tailed distribution, like that of real outputs. */
  generateLength(medianLength: number): number;
  generateWord(): string;
  generateProse(length: number): string;
  generateCode(length: number): string;
  generateBase64(length: number): string;
  generateHex(length: number): string;
  generateUuid(): string;
}

const WORDS =
  'the a to and of in for with when before after cart order price user session cache queue schema route handler test build branch commit review change update check render parse value result empty first slow second'.split(
    ' ',
  );
const POOL_CHARS = 400_000;

export function createTextGenerator(random: () => number): TextGenerator {
  const generateInteger = (limit: number): number => Math.floor(random() * limit);
  const pickElement = <T>(choices: readonly T[]): T => choices[generateInteger(choices.length)] as T;
  const generateWord = (): string => pickElement(WORDS);
  const generateHex = (length: number): string =>
    Array.from({ length }, () => generateInteger(16).toString(16)).join('');
  // Text is sliced from a pregenerated pool, since generating each string would take longer than the benchmark.
  const createSampler = (generateFragment: () => string): ((length: number) => string) => {
    let pool = '';
    while (pool.length < POOL_CHARS) pool += generateFragment();
    return (length) => {
      const start = generateInteger(Math.max(1, POOL_CHARS - length));
      return pool.slice(start, start + length);
    };
  };
  return {
    generateInteger,
    pickElement,
    generateWord,
    generateHex,
    generateLength: (medianLength) => Math.ceil(medianLength * Math.exp(2.4 * (random() + random() + random() - 1.5))),
    generateUuid: () => `${generateHex(8)}-${generateHex(4)}-4${generateHex(3)}-a${generateHex(3)}-${generateHex(12)}`,
    generateProse: createSampler(
      () =>
        generateWord() + (generateInteger(150) === 0 ? ' — ' : pickElement([' ', ' ', ' ', ' ', ' ', ' ', ', ', '. '])),
    ),
    generateCode: createSampler(() =>
      generateInteger(60) === 0
        ? `  // ${generateWord()} → ${generateWord()}\n`
        : pickElement([
            `  const ${generateWord()} = await ${generateWord()}(${generateWord()}, "${generateWord()}");\n`,
            `  if (!${generateWord()}) return;\n`,
            '}\n',
          ]),
    ),
    generateBase64: createSampler(() => Buffer.from(generateHex(96), 'hex').toString('base64')),
  };
}
