import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type Command, InvalidArgumentError } from 'commander';
import { type CommonFlags, defineCommand, resolveCliEnvironment, printResult } from '../command.ts';
import { createStopSignal } from '../signals.ts';

const MAX_PORT = 65_535;

export function registerCommand(program: Command): void {
  defineCommand(program, {
    usage: 'serve',
    summary: 'Open the review page: what was learned, why, and whether it worked',
    example: 'dream serve --port 4040 --no-open',
  })
    .option('--port <n>', 'the port on 127.0.0.1 (default: any free port)', parsePortOption)
    .option('--no-open', 'print the link, and do not open a browser')
    .action(async (flags: CommonFlags & { port?: number; open: boolean }) => {
      const { startServer } = await import('../../server/server.ts');
      const { url, ticketUrl, port, token, close } = await startServer(resolveCliEnvironment(flags), flags.port ?? 0);
      const stopped = once(createStopSignal(), 'abort');
      printResult(flags, { url, port, token }, () => [`The review page is at ${url}`, 'Press Ctrl-C to stop it.']);
      if (flags.open) openBrowser(ticketUrl);
      await stopped;
      close();
      // A signal is the normal way to stop this command.
      process.exitCode = 0;
    });
}

function openBrowser(url: string): void {
  spawn(process.platform === 'darwin' ? 'open' : 'xdg-open', [url], { detached: true, stdio: 'ignore' })
    .on('error', () => console.error('No browser could be opened. Open the link yourself.'))
    .unref();
}

function parsePortOption(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= MAX_PORT) return Number(text);
  throw new InvalidArgumentError(`Expected an integer from 0 to ${MAX_PORT}.`);
}
