import { Budget } from '../../lib/model/budget.ts';

export function reserveSpend(context, usd) {
  return new Budget(context).reserve({ usd });
}
