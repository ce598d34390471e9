import { join } from 'node:path';
import * as z from 'zod';
import { formatUtcDay } from '../base/clock.ts';
import { readJson, writeJson } from '../base/json.ts';
import { withLock } from '../base/lock.ts';
import { daySchema } from '../domain/primitives.ts';
import type { Problem } from '../domain/run.ts';
import { formatCount } from '../text/display.ts';
import type { Limit } from './budget.ts';
import { CLIENT_COMMANDS, type ClientName } from './client-executable.ts';
import type { SpendContext } from './spend.ts';

const clientUsageSchema = z.object({ day: daySchema, calls: z.int(), tokens: z.number() });
type ClientUsage = z.infer<typeof clientUsageSchema>;

/** `<client>_max_calls` and `<client>_max_tokens`, counted in `state/<client>-usage.json`. */
export function createClientLimit(context: SpendContext, client: ClientName): Limit {
  const { config } = context;
  return {
    reserve: ({ tokens = 0, calls = 0 }) =>
      updateClientUsage(context, client, (usage) => {
        if (usage.calls + calls > config[`${client}_max_calls`]) return describeClientLimit(client, usage, 'max_calls');
        if (usage.tokens + tokens > config[`${client}_max_tokens`])
          return describeClientLimit(client, usage, 'max_tokens');
        usage.calls += calls;
        usage.tokens += tokens;
        return null;
      }),
    adjust: ({ day }, { tokens, calls }) =>
      updateClientUsage(context, client, (usage) => {
        if (usage.day !== day) return;
        usage.calls = Math.max(0, usage.calls + calls);
        usage.tokens = Math.max(0, usage.tokens + tokens);
      }),
  };
}

function updateClientUsage<T>(
  { home, now }: Pick<SpendContext, 'home' | 'now'>,
  client: ClientName,
  update: (usage: ClientUsage) => T,
): T {
  const path = join(home.state, `${client}-usage.json`);
  return withLock(join(home.state, `${client}-usage.lock`), () => {
    const stored = readJson(path, clientUsageSchema, "Delete the file to count today's calls from zero again.");
    const day = formatUtcDay(now());
    const usage = stored?.day === day ? stored : { day, calls: 0, tokens: 0 };
    const result = update(usage);
    writeJson(path, usage);
    return result;
  });
}

function describeClientLimit(client: ClientName, { calls, tokens }: ClientUsage, settingSuffix: string): Problem {
  return {
    code: 'daily_cap_reached',
    severity: 'yellow',
    message: `\`${CLIENT_COMMANDS[client]}\` is at today's limit, after ${formatCount(calls, 'call')} and ${formatCount(tokens, 'token')}.`,
    fix: `Wait for the next night, or raise it with \`dream config set ${client}_${settingSuffix} <number>\`.`,
  };
}
