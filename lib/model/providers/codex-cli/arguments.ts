import { join } from 'node:path';
import type { BackendRequest } from '../../request.ts';

export const REQUEST_FILES = { catalog: 'catalog.json', system: 'system.md', schema: 'schema.json' };

const DISABLED_FEATURES = [
  'apps',
  'browser_use',
  'code_mode_host',
  'computer_use',
  'daemon_auto_start',
  'goals',
  'hooks',
  'image_generation',
  'memories',
  'multi_agent',
  'plugins',
  'shell_snapshot',
  'shell_tool',
  'sleep_tool',
  'tool_suggest',
  'unbounded_connection_retries',
  'unified_exec',
  'view_image',
];

/** The arguments of a `codex exec` with no tools, hooks or rollout. `directory` holds the `REQUEST_FILES`. */
export function buildCodexArguments(directory: string, model: string, effort: BackendRequest['effort']): string[] {
  const settings = {
    model_catalog_json: join(directory, REQUEST_FILES.catalog),
    model_instructions_file: join(directory, REQUEST_FILES.system),
    ...(effort && { model_reasoning_effort: effort }),
    approval_policy: 'never',
    web_search: 'disabled',
    project_doc_max_bytes: 0,
    include_environment_context: false,
    include_permissions_instructions: false,
    check_for_update_on_startup: false,
    'analytics.enabled': false,
    'agents.enabled': false,
    'skills.include_instructions': false,
    'tools.experimental_request_user_input.enabled': false,
    'tools.update_plan.enabled': false,
    ...Object.fromEntries(DISABLED_FEATURES.map((feature) => [`features.${feature}`, false])),
  };
  return [
    ['exec', '--json', '--ephemeral', '--skip-git-repo-check', '--sandbox', 'read-only'],
    // The user's `config.toml` would add MCP servers and a `notify` program.
    ['--ignore-user-config', '--model', model, '--output-schema', join(directory, REQUEST_FILES.schema)],
    Object.entries(settings).flatMap(([name, value]) => ['-c', `${name}=${JSON.stringify(value)}`]),
    ['-'],
  ].flat();
}
