import { join } from 'node:path';
import * as z from 'zod';
import { parseJson } from '../../../base/json.ts';
import { listFileNames, readText } from '../../../base/read.ts';
import { createModelProblem } from '../../failures.ts';
import { parseMessage } from '../anthropic/message.ts';
import { type AttemptResult, NO_USAGE, type BackendRequest } from '../../request.ts';

/** Each file contains a complete Messages API response, or only the structured output. */
export function readCannedResponse(directory: string, { name, subject }: BackendRequest): AttemptResult {
  const fileNames = listFileNames(directory, '.json');
  const fileName = [`${name}-${subject}.json`, `${name}-default.json`].find((candidate) =>
    fileNames.includes(candidate),
  );
  const path = join(directory, fileName ?? `${name}.json`);
  const text = readText(path) ?? '';
  const body = parseJson(text, z.looseObject({}));
  if (!body.ok)
    return { kind: 'unavailable', problem: createModelProblem('no_canned_response', path), usage: NO_USAGE };
  return 'stop_reason' in body.value ? parseMessage(body.value) : { kind: 'text', text, usage: NO_USAGE };
}
