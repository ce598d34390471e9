import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { createFakeModel } from './fake-model.ts';

/**
 * A Messages, Chat Completions and Responses API on loopback, closed when the test ends. `script` is a function of the request, one reply, or a list
 * of replies whose last one repeats; assign `server.script` to change it. A reply is one of:
 *   { answer }                    a value, sent as JSON text
 *   { text } or { content }       with optional `stop_reason` and `usage`; sent as events if the request streams
 *   { status, message, headers }  an API error, with an optional `errorType`
 *   { raw }                       this body, with status 200
 *   { disconnectAfter }           these bytes, then the connection closes
 *   { hang: true }                no reply at all
 * Each of `server.requests` is { name, path, headers, body, system, input }: `name` is `map`, `reduce` or `other`,
 * and `input` is the user message, parsed if it is JSON. `server.connect(sandbox)` adds `server.env` to a sandbox.
 */
export async function startModelServer(script = createFakeModel()) {
  const httpServer = createServer((request, response) => void handleRequest(server, request, response));
  await once(httpServer.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    httpServer.closeAllConnections();
    httpServer.close();
  });
  const url = `http://127.0.0.1:${httpServer.address().port}`;
  const server = {
    url,
    script,
    requests: [],
    /** Each is { id, requests, ended }. A batch runs until a test sets `ended`; `overrides` replaces fields of its status. */
    batches: [],
    env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: 'dummy-key' },
    connect(sandbox) {
      Object.assign(sandbox.env, server.env);
      return server;
    },
  };
  return server;
}

async function handleRequest(server, request, response) {
  const path = new URL(request.url, server.url).pathname;
  const body = request.method === 'POST' ? await json(request).catch(() => null) : null;
  if (path.startsWith('/v1/messages/batches')) return handleBatchRequest(server, path, body, response);
  if (!['/v1/messages', '/v1/chat/completions', '/v1/responses'].includes(path) || !body)
    return sendJson(response, 404, createErrorBody({ message: 'not found' }));
  const reply = await getScriptedReply(server, { path, headers: request.headers, body });
  if (reply.hang) return;
  if (reply.disconnectAfter !== undefined) return response.socket.end(reply.disconnectAfter);
  if (reply.status) return sendJson(response, reply.status, createErrorBody(reply), reply.headers);
  if (reply.raw !== undefined) return response.writeHead(200, { 'content-type': 'application/json' }).end(reply.raw);
  const message = createMessage(reply, body);
  if (path === '/v1/chat/completions') return sendJson(response, 200, toChatCompletion(message));
  if (!body.stream) return sendJson(response, 200, message);
  const events = (path === '/v1/responses' ? toResponseEvents : createStreamEvents)(message).map(
    (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`,
  );
  response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events.join(''));
}

async function handleBatchRequest(server, path, body, response) {
  if (body) server.batches.push({ id: `msgbatch_${server.batches.length}`, requests: body.requests, ended: false });
  const batch = body ? server.batches.at(-1) : server.batches.find(({ id }) => path.split('/').includes(id));
  if (!batch) return sendJson(response, 404, createErrorBody({ message: 'no such batch' }));
  if (!path.endsWith('/results')) {
    const results_url = batch.ended ? `${server.url}/v1/messages/batches/${batch.id}/results` : null;
    return sendJson(response, 200, {
      id: batch.id,
      processing_status: batch.ended ? 'ended' : 'in_progress',
      results_url,
      ...batch.overrides,
    });
  }
  const lines = [];
  for (const { custom_id, params } of batch.requests.toReversed()) {
    const reply = await getScriptedReply(server, { path, headers: {}, body: params });
    const failure = reply.hang
      ? { type: 'expired' }
      : reply.status && { type: 'errored', error: createErrorBody(reply) };
    lines.push(
      JSON.stringify({ custom_id, result: failure || { type: 'succeeded', message: createMessage(reply, params) } }),
    );
  }
  response.writeHead(200, { 'content-type': 'application/x-jsonl' }).end(lines.join('\n'));
}

function getScriptedReply(server, rawRequest) {
  const messages = rawRequest.body.messages ?? rawRequest.body.input;
  const input = parseJsonOrText(extractText(messages.findLast(({ role }) => role === 'user')?.content));
  const name = input?.evidence ? 'map' : input?.new_candidates ? 'reduce' : 'other';
  const request = { ...rawRequest, name, input, system: extractText(rawRequest.body.system) };
  server.requests.push(request);
  const { script } = server;
  const reply = Array.isArray(script) ? (script.length > 1 ? script.shift() : script[0]) : script;
  return typeof reply === 'function' ? reply(request) : reply;
}

function createMessage(reply, body) {
  const content = reply.content ?? [{ type: 'text', text: reply.text ?? JSON.stringify(reply.answer ?? {}) }];
  const estimateTokens = (value) => Math.ceil(JSON.stringify(value).length / 4);
  return {
    id: `msg_${crypto.randomUUID()}`,
    type: 'message',
    role: 'assistant',
    model: body.model,
    content,
    stop_reason: reply.stop_reason ?? (content.some(({ type }) => type === 'tool_use') ? 'tool_use' : 'end_turn'),
    stop_sequence: null,
    usage: reply.usage ?? { input_tokens: estimateTokens(body), output_tokens: estimateTokens(content) },
  };
}

function toChatCompletion({ content, stop_reason, usage }) {
  const finish_reason = { max_tokens: 'length', refusal: 'content_filter' }[stop_reason] ?? 'stop';
  return {
    choices: [{ index: 0, finish_reason, message: { role: 'assistant', content: extractText(content) } }],
    usage: { prompt_tokens: usage.input_tokens, completion_tokens: usage.output_tokens },
  };
}

function toResponseEvents({ id, content, stop_reason, usage }) {
  const item = {
    type: 'message',
    id,
    role: 'assistant',
    content: [{ type: 'output_text', text: extractText(content) }],
  };
  const response = { id, usage: { ...usage, total_tokens: usage.input_tokens + usage.output_tokens } };
  return [
    { type: 'response.created', response: { id } },
    { type: 'response.output_item.done', item },
    stop_reason === 'max_tokens'
      ? { type: 'response.incomplete', response: { ...response, incomplete_details: { reason: 'max_output_tokens' } } }
      : { type: 'response.completed', response },
  ];
}

function createStreamEvents({ content, stop_reason, ...message }) {
  const blocks = content.flatMap((block, index) => {
    const [emptyFields, delta] =
      block.type === 'tool_use'
        ? [{ input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }]
        : [{ text: '' }, { type: 'text_delta', text: block.text }];
    return [
      { type: 'content_block_start', index, content_block: { ...block, ...emptyFields } },
      { type: 'content_block_delta', index, delta },
      { type: 'content_block_stop', index },
    ];
  });
  return [
    { type: 'message_start', message: { ...message, content: [], stop_reason: null } },
    ...blocks,
    { type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage: message.usage },
    { type: 'message_stop' },
  ];
}

function createErrorBody({ message = 'scripted failure', errorType = 'api_error' }) {
  return { type: 'error', error: { type: errorType, message } };
}

function sendJson(response, status, body, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}

function extractText(content = '') {
  return typeof content === 'string' ? content : content.map((block) => block.text ?? '').join('\n');
}

function parseJsonOrText(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
