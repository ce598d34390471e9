import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Budget, createSpendLimit } from '../../lib/model/budget.ts';
import { createClientLimit } from '../../lib/model/client-limit.ts';
import { getSpendSummary } from '../../lib/model/spend.ts';
import { createSandbox, writeFile } from '../support/sandbox.ts';
import { reserveSpend } from '../support/spend.ts';

function recordSpend(sandbox, usd) {
  new Budget(sandbox.context()).settle(reserveSpend(sandbox.context(), usd).reservation, { usd });
}

test('a reservation counts in full until it is settled', () => {
  const context = createSandbox({ daily_cost_cap_usd: 1 }).context();
  const { reservation } = reserveSpend(context, 0.8);
  expect(reserveSpend(context, 0.3).problem).toMatchObject({ code: 'daily_cap_reached', severity: 'yellow' });
  new Budget(context).settle(reservation, { usd: 0.1 });
  expect(reserveSpend(context, 0.3).ok).toBe(true);
  expect(getSpendSummary(context)).toEqual({
    today: 0.4,
    last_7d: 0.4,
    last_30d: 0.4,
    estimated_30d: 0.3,
    resumes_on: null,
  });
});

test('the 30-day budget pauses until the day on which the call fits again', () => {
  const sandbox = createSandbox({ module_budget_usd_30d: 10 });
  recordSpend(sandbox, 0.5);
  sandbox.setClock(10);
  recordSpend(sandbox, 9);
  const { problem } = reserveSpend(sandbox.context(), 2);
  expect(problem).toMatchObject({ code: 'budget_paused', severity: 'yellow' });
  expect(problem.message).toContain('until 2027-02-13');
  sandbox.setClock(39);
  expect(reserveSpend(sandbox.context(), 2).ok).toBe(false);
  expect(getSpendSummary(sandbox.context())).toEqual({
    today: 0,
    last_7d: 0,
    last_30d: 9,
    estimated_30d: 0,
    resumes_on: '2027-02-13',
  });
  sandbox.setClock(40);
  expect(reserveSpend(sandbox.context(), 2).ok).toBe(true);
});

test('a call that costs more than the entire budget has no resume date', () => {
  const { problem } = reserveSpend(createSandbox({ module_budget_usd_30d: 0 }).context(), 0.2);
  expect(problem.fix).toMatch(/^Raise/);
});

test('a clock set back does not free the budget', () => {
  const sandbox = createSandbox({ module_budget_usd_30d: 5 });
  recordSpend(sandbox, 5);
  sandbox.setClock(-3);
  expect(reserveSpend(sandbox.context(), 1).ok).toBe(false);
});

test('the ledger stays bounded, and a corrupt ledger is an error rather than zero', () => {
  const sandbox = createSandbox();
  for (let day = 0; day < 100; day++) {
    sandbox.setClock(day);
    reserveSpend(sandbox.context(), 0.01);
  }
  const path = join(sandbox.home.state, 'spend.json');
  expect(Object.keys(JSON.parse(readFileSync(path, 'utf8')).days)).toHaveLength(90);
  writeFile(path, '{"days":');
  expect(() => reserveSpend(sandbox.context(), 1)).toThrow(/spend\.json is corrupt/);
});

test('a reservation that one limit rejects is released from the others', () => {
  const context = createSandbox({ claude_max_calls: 1 }).context();
  const budget = new Budget(context, [createSpendLimit(context), createClientLimit(context, 'claude')]);
  budget.reserve({ usd: 0.5, tokens: 10, calls: 1 });
  expect(budget.reserve({ usd: 0.5, tokens: 10, calls: 1 }).problem.fix).toContain('claude_max_calls');
  expect(getSpendSummary(context).today).toBe(0.5);
});
