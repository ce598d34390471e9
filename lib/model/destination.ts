// The only module that decides whether text is sent to a model, and to which destination.
import { DreamError } from '../base/errors.ts';
import type { Context } from '../domain/context.ts';
import type { Problem } from '../domain/run.ts';
import type { SourcedCredentials } from './credentials.ts';
import { findPrice, type Price } from './prices.ts';
import type { DestinationContext, NoDestination } from './providers/provider.ts';
import { getProvider, type ProviderDestination } from './providers/table.ts';

export type Destination = ProviderDestination | NoDestination;

const DECLINED: NoDestination = {
  backend: 'none',
  problem: {
    code: 'model_declined',
    severity: 'yellow',
    message: 'You chose to use no API key.',
    fix: 'To use one, run `dream setup --key`.',
  },
};

/** The destination of requests, or the problem that prevents sending. Has no side effects. */
export function resolveDestination(context: DestinationContext): Destination {
  const { model_backend } = context.config;
  return model_backend === 'none' ? DECLINED : getProvider(model_backend).resolveDestination(context);
}

/** The price of `model` at the configured destination. Null if the caps need a price that is not known. */
export function findDestinationPrice(context: DestinationContext, model: string): Price | null {
  const price = findPrice(context.config, model);
  if (price) return price;
  const destination = resolveDestination(context);
  const isFree = destination.backend !== 'none' && getProvider(destination.backend).isPriceOptional?.(destination);
  return isFree ? { input: 0, output: 0, cacheRead: 0 } : null;
}

/** The eval needs the API under every backend, since its sessions have no login. Throws if the user declined a key. */
export function requireEvalCredentials(context: Context): SourcedCredentials {
  const { model_backend, claude_use_api_key } = context.config;
  const isKeyAllowed = model_backend === 'api' || (model_backend === 'claude' && claude_use_api_key);
  const destination = isKeyAllowed ? getProvider('api').resolveDestination(context) : DECLINED;
  if (destination.backend === 'api') return destination;
  const { code, message, fix } = destination.problem;
  throw new DreamError(code, `The eval needs an API key, because its sessions have no login. ${message}`, fix);
}

/** Whether `problem` means that no model is configured, as opposed to a configured one that cannot be used. */
export function isModelAbsent({ code }: Problem): boolean {
  return code === 'model_declined' || code === 'no_api_key';
}
