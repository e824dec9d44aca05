import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { test } from 'node:test';
import { inspect } from 'node:util';
import * as imported from '@firn/firn';
import { toSettings } from '../../dist/esm/settings.js';
import { readProblem, readReply } from '../../dist/esm/worker/wire.js';
import { seeded } from './support.mjs';

const { createClient, InvalidError } = imported;

test('servers work as they are typed', () => {
  for (const [servers, want] of [
    ['http://a:1/', ['http://a:1']],
    ['\ufeffa:1, HTTPS://B/ids//\r\n c,', ['http://a:1', 'https://b/ids', 'http://c:6707']],
    [
      [new URL('http://a:1'), '[::1]', '[::1]:80/'],
      ['http://a:1', 'http://[::1]:6707', 'http://[::1]'],
    ],
  ]) {
    assert.deepEqual(toSettings({ servers }).servers, want);
  }
  const { token, space } = toSettings({ servers: 'a', token: '\ufeffs3 cret\r\n', space: ' ABC\n' });
  assert.deepEqual([token, space], ['s3 cret', 'abc']);
});

test('a wrong setting gets a message that names it, and never a secret', () => {
  for (const [options, cause] of [
    [{ servers: undefined }, /servers must name/],
    [{ servers: Array(65).fill('a') }, /names 65/],
    [{ servers: 'grpc://a:1' }, /must be http/],
    [{ servers: 'a:99999' }, /must be http/],
    [{ servers: 'http:/a:1' }, /must be http/],
    [{ servers: '"a:1"' }, /must be http/],
    [{ servers: 'a:1;b:2' }, /must be http/],
    [{ servers: 'http://me:s3cret,x@a:1' }, /password/],
    [{ servers: 'http://a:1?token=s3cret' }, /query/],
    [{ token: 's3cret\nmore' }, /token must/],
    [{ ca: '/etc/ca.pem' }, /content of a PEM file/],
    [{ timeoutMs: 0 }, /timeoutMs/],
    [{ maxAgeMs: '1000' }, /maxAgeMs/],
    [{ maxAgeMs: 3_600_001 }, /maxAgeMs/],
    [{ timeout: 5 }, /no option 'timeout'.*timeoutMs/],
  ]) {
    const named = (error) => error instanceof InvalidError && cause.test(error.message) && !error.stack.includes('s3cret');
    assert.throws(() => createClient({ servers: 'a', ...options }), named, inspect(options));
  }
  assert.throws(() => createClient('http://a:1'), /must be an object/);
});

test('a client shows no token, and cannot be cloned', () => {
  const firn = createClient({ servers: 'localhost', token: 's3cret' });
  for (const holder of [firn, firn.snowflake, firn.key('order')]) {
    assert.doesNotMatch(inspect(holder, { showHidden: true, depth: 9 }) + JSON.stringify(holder), /s3cret/);
    assert.throws(() => structuredClone(holder), { name: 'DataCloneError' });
  }
});

test('errors match by instanceof between import and require', () => {
  const required = createRequire(import.meta.url)('@firn/firn');
  assert.deepEqual(Object.keys(required).sort(), Object.keys(imported));
  assert.notEqual(required.FirnError, imported.FirnError);
  const names = Object.keys(imported).filter((name) => name.endsWith('Error'));
  for (const [one, other] of [
    [required, imported],
    [imported, required],
  ]) {
    for (const thrown of names) {
      const error = new one[thrown]('why');
      const matches = names.filter((name) => error instanceof other[name]);
      assert.deepEqual(new Set(matches), new Set(['FirnError', thrown, thrown === 'UnauthorizedError' ? 'InvalidError' : thrown]));
      assert.match(error.stack, new RegExp(`^${thrown}: why`));
    }
  }
  class Own extends InvalidError {}
  assert.deepEqual(
    [new Own() instanceof Own, new Own() instanceof required.InvalidError, new InvalidError() instanceof Own],
    [true, true, false],
  );
  for (const value of [null, undefined, 'text', new Error()]) assert.equal(value instanceof imported.FirnError, false);
});

test('a damaged reply is refused, or else is wholly valid', () => {
  const random = seeded(3);
  const request = { route: 'runs', key: 'order', count: 30, minCount: 10, previous: { end: 100n, space: 's' } };
  const runs = [
    { first: '100', count: 9, stride: '2' },
    { first: '117', count: 5, stride: '1' },
    { first: '9223372036854775800', count: 8, stride: '1' },
  ];
  const whole = JSON.stringify({ space: 's', runs, fresh_for_ms: 5, settings: { step: 1 }, unknown: [] });
  const pieces = ['', '0', '1', '9', '-', '.5', 'e9', '"', 'null', '[]', ',', ' '];
  let accepted = 0;
  for (let round = 0; round < 20_000; round++) {
    let body = whole;
    for (let edits = 1 + random(2); edits > 0; edits--) {
      const at = random(body.length);
      body = body.slice(0, at) + pieces[random(pieces.length)] + body.slice(at + random(3));
    }
    assert.equal(readProblem(request, body), undefined);
    let reply;
    try {
      reply = readReply(request, body);
    } catch (error) {
      assert.match(error.message, /^the reply is not valid/);
      continue;
    }
    const ids = reply.runs.flatMap(({ first, count, stride }) =>
      Array.from({ length: count }, (_, i) => first + BigInt(i) * stride),
    );
    assert.ok(ids.length >= 10 && ids.length <= 30 && ids.every((id, i) => id > (ids[i - 1] ?? 99n) && id < 2n ** 63n), body);
    accepted++;
  }
  assert.ok(accepted > 100 && accepted < 10_000, `${accepted} were accepted`);
});
