import { expect, test } from 'vitest';
import { createSeededRandom } from '../../eval/random.ts';
import { containsFragment, generateSecret, SECRET_SHAPES } from '../../eval/secret-shapes.ts';
import { createClaudeSession } from '../support/transcripts.ts';
import { mineSessions } from './support.ts';

const SECRET = generateSecret(createSeededRandom(1));

test.each(SECRET_SHAPES.filter(({ error }) => error))('a secret that is $name is redacted', async (shape) => {
  const { calls } = await mineSessions(createClaudeSession().fail(shape.render(SECRET), shape.error(SECRET)));
  expect(calls[0].error).toContain('[REDACTED:secret]');
  expect(containsFragment(JSON.stringify(calls), SECRET)).toBe(false);
});

test('a password from a turn is redacted where a command and the agent repeat it', async () => {
  const session = createClaudeSession().user(`the password is ${SECRET}`).bash(`./login admin ${SECRET}`);
  const { calls, evidence } = await mineSessions(session.say(`I used ${SECRET}.`).user('never print it again'));
  expect(calls[0].input).toBe('./login admin [REDACTED:secret]');
  expect(JSON.stringify(evidence)).not.toContain(SECRET);
});

test('a password that is an ordinary word is redacted only as the value', async () => {
  const { calls } = await mineSessions(createClaudeSession().bash('PGPASSWORD=postgres psql -U postgres'));
  expect(calls[0].input).toBe('PGPASSWORD=[REDACTED:secret] psql -U postgres');
});
