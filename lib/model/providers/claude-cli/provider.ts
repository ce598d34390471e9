import type { EnvironmentVariables } from '../../../base/environment.ts';
import { formatUrl, readExportedCredentials, readShellBaseUrl } from '../../credentials.ts';
import { createModelProblem } from '../../failures.ts';
import type { Provider } from '../provider.ts';
import { findClientExecutable } from '../../client-executable.ts';

interface ClaudeDestination {
  backend: 'claude';
  executablePath: string;
  /** The client's environment. */
  env: EnvironmentVariables;
}

export const CLAUDE_CLI_PROVIDER: Provider<ClaudeDestination> = {
  // The client gets the shell's variables and never `.env`, so it connects as it does when the user starts it.
  resolveDestination(context) {
    const { config, env } = context;
    const executablePath = findClientExecutable(context, 'claude');
    if (!executablePath)
      return { backend: 'none', problem: createModelProblem('claude_not_found', config.claude_path ?? '') };
    const { ANTHROPIC_API_KEY: key, ANTHROPIC_BASE_URL: exportedUrl, ...otherVariables } = env;
    const baseUrl = readShellBaseUrl(env) ?? undefined;
    // A base URL from the launcher is not paired with a key that the scheduler sets.
    const isKeyAllowed = config.claude_use_api_key && (baseUrl === undefined || Boolean(exportedUrl));
    const credentials = { ANTHROPIC_BASE_URL: baseUrl, ANTHROPIC_API_KEY: isKeyAllowed ? key : undefined };
    return { backend: 'claude', executablePath, env: { ...otherVariables, ...credentials } };
  },

  summarizeDestination(destination) {
    const { key, baseUrl } = readExportedCredentials(destination.env);
    const base_url = baseUrl === null ? null : formatUrl(baseUrl);
    const route = `through ${destination.executablePath}${base_url === null ? '' : ` to ${base_url}`}`;
    const login = key === null ? 'its own login' : 'the key in ANTHROPIC_API_KEY';
    return { base_url, description: `redacted excerpts and learnings go ${route}, with ${login}` };
  },

  async createCaller(context, { executablePath, env }) {
    const { createClientLimit } = await import('../../client-limit.ts');
    const { createMeteredCaller } = await import('../../caller.ts');
    const { createClaudeBackend } = await import('./backend.ts');
    const clientContext = { ...context, env };
    return createMeteredCaller(clientContext, createClaudeBackend(clientContext, executablePath), [
      createClientLimit(clientContext, 'claude'),
    ]);
  },
};
