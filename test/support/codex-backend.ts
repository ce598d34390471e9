import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { installClient } from './clients.ts';

/** The settings of the `codex` backend, with a wrapper that directs the real client to `url` and trusts every hook. */
export async function connectCodexBackend(sandbox, url) {
  const provider = `{name="loopback",base_url="${url}/v1",wire_api="responses",request_max_retries=0,stream_max_retries=0}`;
  const extraArguments = `--dangerously-bypass-hook-trust -c model_provider=loopback -c 'model_providers.loopback=${provider}'`;
  const wrapperPath = join(sandbox.root, 'codex-wrapper');
  const lines = [
    '#!/bin/sh',
    `[ "$1" = exec ] && set -- "$@" ${extraArguments}`,
    `exec '${process.execPath}' '${await installClient('codex')}' "$@"`,
  ];
  writeFileSync(wrapperPath, lines.join('\n'), { mode: 0o755 });
  return { model_backend: 'codex', codex_path: wrapperPath };
}
