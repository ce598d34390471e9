import { ANTHROPIC_PROVIDER } from './anthropic/provider.ts';
import { CLAUDE_CLI_PROVIDER } from './claude-cli/provider.ts';
import { CODEX_CLI_PROVIDER } from './codex-cli/provider.ts';
import { OPENAI_PROVIDER } from './openai/provider.ts';
import type { Provider } from './provider.ts';

/** Keyed by the value of `model_backend`. */
const PROVIDERS = {
  api: ANTHROPIC_PROVIDER,
  claude: CLAUDE_CLI_PROVIDER,
  codex: CODEX_CLI_PROVIDER,
  openai: OPENAI_PROVIDER,
};

type ProviderId = keyof typeof PROVIDERS;
type DestinationsById = { [Id in ProviderId]: Parameters<(typeof PROVIDERS)[Id]['createCaller']>[1] };
export type ProviderDestination = DestinationsById[ProviderId];

export function getProvider<Id extends ProviderId>(id: Id): Provider<DestinationsById[Id]> {
  const providers: { [Key in ProviderId]: Provider<DestinationsById[Key]> } = PROVIDERS;
  return providers[id];
}
