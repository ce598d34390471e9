import type { Problem } from '../domain/run.ts';
import { findDestinationPrice, resolveDestination } from './destination.ts';
import { createUnknownPriceProblem } from './prices.ts';
import type { DestinationContext } from './providers/provider.ts';

/** The `unknown_model_price` problem that a run would report for one of `models`, which defaults to all that are set. */
export function findPriceProblem(
  context: DestinationContext,
  models = [context.config.map_model, context.config.reduce_model, context.config.consolidation.model],
): Problem | null {
  const { model_backend } = context.config;
  // Until the other backends have a destination, it is unknown whether they need a price.
  const isAlwaysBilled = model_backend === 'api' || model_backend === 'claude';
  if (!isAlwaysBilled && resolveDestination(context).backend === 'none') return null;
  const unpricedModel = models.find((model) => model && !findDestinationPrice(context, model));
  return unpricedModel ? createUnknownPriceProblem(unpricedModel) : null;
}
