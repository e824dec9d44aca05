// The network thread, against servers that misbehave in ways that the shared scenarios leave out.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { test } from 'node:test';
import { connect, createClient, UnavailableError } from '@firn/firn';
import { Http } from '../../dist/esm/worker/http.js';

const timeoutMs = 100_000;

/** Starts a server that gives each request to `handle`, with a function that answers it well. */
async function serve(t, handle = (_request, _response, answer) => answer()) {
  let first = 1;
  const server = createServer((request, response) => {
    handle(request, response, (more) => {
      const count = Number(new URL(request.url, 'http://any').searchParams.get('count'));
      response.end(JSON.stringify({ space: 'here', ready: true, runs: [{ first: String(first), count, stride: '1' }], ...more }));
      first += count;
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

function client(t, options) {
  const firn = createClient({ timeoutMs, maxAgeMs: 0, ...options });
  t.after(firn.close);
  return firn;
}

const problem = (status, body) => (_request, response) => response.writeHead(status).end(JSON.stringify(body));

test('a connection is kept, and one that the server closed is replaced within the attempt', async (t) => {
  const sockets = [];
  const address = await serve(t, (request, _response, answer) => {
    if (sockets.push(request.socket) === 3) request.socket.destroy();
    else answer();
  });
  const http = new Http({});
  for (let call = 0; call < 3; call++) assert.equal((await http.send('POST', `http://${address}`, timeoutMs)).status, 200);
  const connections = sockets.map((socket) => sockets.indexOf(socket));
  assert.deepEqual(connections, [0, 0, 0, 3]);
});

test('the layout comes from a server that has one', async (t) => {
  const layout = {
    epoch_ms: 0,
    tick_ms: 1,
    fields: [
      { name: 'time', bits: 48 },
      { name: 'sequence', bits: 16 },
    ],
  };
  const [without, having] = [await serve(t), await serve(t, (_request, _response, answer) => answer({ layout }))];
  assert.equal((await client(t, { servers: [without, having] }).snowflake.decode(7n)).sequence, 7);
  await assert.rejects(client(t, { servers: without }).snowflake.decode(7n), { name: 'InvalidError', message: /no layout/ });
});

test('a message never repeats the token, though a server does', async (t) => {
  const servers = await serve(t, (request, response) =>
    problem(400, { code: 'invalid', detail: request.headers.authorization })(request, response),
  );
  await assert.rejects(connect({ servers, token: 's3cret', timeoutMs }), { name: 'InvalidError', message: 'Bearer [token]' });
});

test('the space is kept when the thread is replaced', async (t) => {
  let space = 'here';
  const firn = client(t, { servers: await serve(t, (_request, _response, answer) => answer({ space })) });
  await firn.snowflake.next();
  firn.dropHeld();
  space = 'there';
  await assert.rejects(firn.snowflake.next(), { name: 'MismatchError', message: /"there", not "here"/ });
});

test('many keys at once share a few connections', async (t) => {
  const sockets = new Set();
  const firn = client(t, { servers: await serve(t, (request, _response, answer) => sockets.add(request.socket) && answer()) });
  const ids = await Promise.all(Array.from({ length: 500 }, (_, tenant) => firn.key(`tenant:${tenant}`).next()));
  assert.equal(new Set(ids).size, 500);
  assert.ok(sockets.size < 250, `${sockets.size} connections`);
});

test('when the thread dies a waiting call fails, and the next starts another', async (t) => {
  const started = once(process, 'worker');
  let doomed = true;
  const servers = await serve(t, async (_request, _response, answer) => (doomed ? (await started)[0].terminate() : answer()));
  const firn = client(t, { servers });
  await assert.rejects(firn.snowflake.next(), { name: 'UnavailableError', message: /thread has ended/ });
  doomed = false;
  assert.ok((await firn.snowflake.next()) >= 1n);
});

test('a blocked caller notices a dead thread, without its event loop', async (t) => {
  const servers = await serve(t);
  const started = once(process, 'worker');
  const firn = client(t, { servers });
  await firn.snowflake.next();
  const [worker] = await started;
  worker.terminate();
  assert.throws(firn.snowflake.nextSync, (error) => error instanceof UnavailableError && /thread has/.test(error.message));
  assert.ok((await firn.snowflake.next()) > 1n);
});
