import { asFields, asList, asText, extractTextBlocks, type JsonFields, parseFields } from '../transcripts/fields.ts';

const NOTE_PREFIX = /^user_note:\s*/;
// The client adds this option to the agent's.
const OTHER_OPTION = 'None of the above';

/** Returns what the user typed in reply to a `request_user_input` call. Selected options and secrets are omitted. */
export function extractTypedAnswers(args: JsonFields, output: unknown): { question: string; text: string }[] {
  const answersById = asFields(parseFields(extractTextBlocks(output).join('\n'))?.answers);
  return asList(args.questions)
    .map(asFields)
    .filter(({ isSecret, is_secret }) => isSecret !== true && is_secret !== true)
    .flatMap(({ id, question, options }) => {
      const labels = [OTHER_OPTION, ...asList(options).map((option) => asText(asFields(option).label))];
      const text = asList(asFields(answersById[asText(id)]).answers)
        .map(asText)
        .filter((answer) => !labels.includes(answer))
        .map((answer) => answer.replace(NOTE_PREFIX, ''))
        .join('\n')
        .trim();
      return text === '' ? [] : [{ question: asText(question), text }];
    });
}
