import type { HomePaths } from '../../base/paths.ts';
import type { Context } from '../../domain/context.ts';
import type { Problem } from '../../domain/run.ts';
import type { ModelCaller } from '../caller.ts';

export interface NoDestination {
  backend: 'none';
  problem: Problem;
}

export type DestinationContext = Pick<Context, 'config' | 'home' | 'env' | 'userHome'>;

export interface Provider<TDestination> {
  /** Has no side effects. */
  resolveDestination: (context: DestinationContext) => TDestination | NoDestination;
  /** The result is shown to the user, so it contains no secret. */
  summarizeDestination: (
    destination: TDestination,
    home: HomePaths,
  ) => { base_url: string | null; description: string };
  /** Whether a model with no known price counts as free, instead of being rejected. */
  isPriceOptional?: (destination: TDestination) => boolean;
  /** Imports the provider's client lazily, and applies the provider's own limits. */
  createCaller: (context: Context, destination: TDestination) => Promise<ModelCaller>;
}
