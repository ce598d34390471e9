import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/**
 * A loopback model for the agent clients. It implements the Messages API and the Responses API, and responds to each
 * request with the next turn: a text, `{ shell: command }`, `{ tool, input }`, or a function from the request's
 * body to one of those. After the last turn it returns "Done."
 */
export async function startScriptedModel(turns) {
  const remainingTurns = [...turns];
  const requests = [];
  const server = createServer((request, response) => void handleRequest(request, response));
  async function handleRequest(request, response) {
    const createEvents = { '/v1/messages': createMessageEvents, '/v1/responses': createResponseEvents }[
      request.url.split('?')[0]
    ];
    if (!createEvents || request.method !== 'POST') return response.writeHead(404).end();
    const body = await json(request);
    requests.push(body);
    const turn = remainingTurns.shift() ?? 'Done.';
    const events = createEvents(typeof turn === 'function' ? turn(body) : turn, body);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    return response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
  }
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

function generateId(prefix) {
  return `${prefix}_${randomUUID().replaceAll('-', '')}`;
}

function createMessageEvents(turn, { model }) {
  const isText = typeof turn === 'string';
  const input = turn.input ?? { command: turn.shell };
  const [content_block, delta] = isText
    ? [
        { type: 'text', text: '' },
        { type: 'text_delta', text: turn },
      ]
    : [
        { type: 'tool_use', id: generateId('toolu'), name: turn.tool ?? 'Bash', input: {} },
        { type: 'input_json_delta', partial_json: JSON.stringify(input) },
      ];
  const usage = { input_tokens: 10, output_tokens: 5 };
  const message = { id: generateId('msg'), type: 'message', role: 'assistant', model, content: [], usage };
  return [
    { type: 'message_start', message },
    { type: 'content_block_start', index: 0, content_block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: isText ? 'end_turn' : 'tool_use' }, usage },
    { type: 'message_stop' },
  ];
}

function createResponseEvents(turn) {
  const id = generateId('resp');
  const usage = { input_tokens: 10, output_tokens: 5, total_tokens: 15 };
  return [
    { type: 'response.created', response: { id } },
    { type: 'response.output_item.done', item: createResponseItem(turn) },
    { type: 'response.completed', response: { id, usage } },
  ];
}

// Codex's default model calls its tools from JavaScript.
function createResponseItem(turn) {
  if (typeof turn === 'string') {
    return {
      type: 'message',
      id: generateId('msg'),
      role: 'assistant',
      content: [{ type: 'output_text', text: turn }],
    };
  }
  const call = `tools.${turn.tool ?? 'exec_command'}(${JSON.stringify(turn.input ?? { cmd: turn.shell, login: false })})`;
  return { type: 'custom_tool_call', call_id: generateId('call'), name: 'exec', input: `text(await ${call});` };
}
