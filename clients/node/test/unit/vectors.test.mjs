import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { inspect } from 'node:util';
import { ClosedError, createFake, ExhaustedError, InvalidError, PublicIds, UnavailableError } from '@firn/firn';
import { readLayout } from '../../dist/esm/worker/wire.js';
import { scriptedClient, seeded } from './support.mjs';

const vectors = JSON.parse(readFileSync(new URL('../../../vectors.json', import.meta.url)));
const errors = { invalid: InvalidError, exhausted: ExhaustedError };
const { encode, decode_only: decodeOnly, refused, bad_prefixes: badPrefixes, bad_keys: badKeys } = vectors.public_ids;
const [secret] = encode[0].keys;

test('public IDs follow the vectors', () => {
  for (const { keys, prefix, id, text } of encode) assert.equal(new PublicIds(prefix, keys).encode(BigInt(id)), text);
  for (const { keys, prefix, id, text } of [...encode, ...decodeOnly])
    assert.equal(new PublicIds(prefix, keys).decode(text), BigInt(id));
  for (const { keys, prefix, text, why } of refused)
    assert.throws(() => new PublicIds(prefix, keys).decode(text), InvalidError, why);
  for (const prefix of [...badPrefixes, 'ord\n', undefined]) assert.throws(() => new PublicIds(prefix, secret), InvalidError);
  for (const keys of [...badKeys, [], undefined, Array(17).fill(secret), Buffer.alloc(16)])
    assert.throws(() => new PublicIds('ord', keys), InvalidError);
  for (const id of [-1n, 2n ** 63n]) assert.throws(() => new PublicIds('ord', secret).encode(id), InvalidError);
});

test('public-ID keys work as they are typed, and are never shown', () => {
  for (const keys of [`\ufeff${secret.toUpperCase()}\r\n`, `${secret}, ${'ab'.repeat(32)}`, Buffer.from(secret, 'hex')]) {
    const ids = new PublicIds('ord', keys);
    assert.equal(ids.encode('0'), encode[0].text);
    assert.equal(inspect(ids, { showHidden: true }) + JSON.stringify(ids), 'PublicIds {}{}');
  }
  for (const args of [
    [secret, 'ord'],
    ['ord', `${secret}0`],
  ]) {
    assert.throws(
      () => new PublicIds(...args),
      (error) => !error.stack.includes(secret.slice(0, 16)),
    );
  }
});

test('a public ID decodes to its ID, and a damaged one is refused', () => {
  const random = seeded(1);
  const ids = new PublicIds('ord', secret);
  for (let round = 0; round < 2000; round++) {
    const id = (BigInt(random(2 ** 31)) << BigInt(random(33))) | BigInt(random(2 ** 32));
    const text = ids.encode(id);
    assert.equal(ids.decode(text), id);
    const at = random(text.length + 1);
    const damaged = text.slice(0, at) + String.fromCharCode(random(140)).repeat(random(2)) + text.slice(at + random(2));
    if (damaged !== text) assert.throws(() => ids.decode(damaged), InvalidError);
  }
});

test('labels follow the vectors', (t) => {
  const { firn, link } = scriptedClient(t);
  for (const [index, { settings, id, label, error }] of vectors.labels.entries()) {
    link.script = () => ({ settings });
    const { labelSync } = firn.key(`key ${index}`);
    if (error) assert.throws(() => labelSync(id), errors[error]);
    else assert.equal(labelSync(id), label);
  }
});

test('any format gives a label or an InvalidError', () => {
  const random = seeded(2);
  const pieces = ['{', '}', '{{', '}}', '{n}', '{n:', '7', '{yyyy}', '{dd}', '$&', 'é', '{constructor}'];
  const seen = new Set();
  for (let round = 0; round < 3000; round++) {
    const format = Array.from({ length: 1 + random(5) }, () => pieces[random(pieces.length)]).join('');
    try {
      const key = createFake({ keys: { any: { format, period: [undefined, 'year', 'day'][random(3)] } } }).key('any');
      assert.doesNotMatch(key.labelSync(key.nextSync()), /undefined|NaN/);
      seen.add('label');
    } catch (error) {
      assert.ok(error instanceof InvalidError, error);
      seen.add('error');
    }
  }
  assert.equal(seen.size, 2);
});

for (const { name, layout, decode, bounds } of vectors.layouts) {
  test(`decoding and bounds follow the vectors of ${name}, after one request`, async (t) => {
    const { firn, link } = scriptedClient(t);
    link.script = () => ({ layout: readLayout(layout) });
    for (const { id, unix_ms: unixMs, ...parts } of decode) {
      assert.deepEqual(firn.snowflake.decodeSync(id), { time: new Date(unixMs), ...parts });
    }
    for (const { from_ms: from, to_ms: to, lowest, highest, error } of bounds) {
      if (error) await assert.rejects(firn.snowflake.bounds(from, to), errors[error]);
      else assert.deepEqual(firn.snowflake.boundsSync(new Date(from), to), { lowest: BigInt(lowest), highest: BigInt(highest) });
    }
    assert.equal(link.requests.length, 1);
  });
}

test('the fake follows the vectors', async () => {
  const fake = createFake();
  for (const [source, ids] of [
    [fake.snowflake, vectors.fake.snowflake],
    [fake.key('any'), vectors.fake.key],
  ]) {
    assert.deepEqual([await source.next(), ...source.takeSync(2)], ids.map(BigInt));
  }
  assert.equal(fake.key('any').nextSync(), 4n);
  assert.deepEqual(fake.snowflake.decodeSync(fake.snowflake.nextSync()).time, new Date('2025-01-01T00:00:00.003Z'));
});

test('a test can set up the fake, and make it fail', async () => {
  const fake = createFake({
    keys: {
      order: { start: 1000, format: 'A{n:6}' },
      day: { period: 'day', format: '{yyyy}/{mm}/{dd}-{n}' },
      last: { start: 2n ** 63n - 1n },
    },
  });
  assert.equal(await fake.key('day').label(fake.key('day').nextSync()), '2025/01/01-000001');
  assert.throws(() => fake.key('last').takeSync(2), ExhaustedError);
  fake.failWith(new UnavailableError('down'));
  await assert.rejects(fake.key('order').next(), UnavailableError);
  await assert.rejects(fake.check(), UnavailableError);
  fake.failWith(undefined);
  assert.equal(fake.key('order').labelSync(fake.key('order').nextSync()), 'A001000');
  fake.close();
  assert.throws(fake.snowflake.nextSync, ClosedError);
});
