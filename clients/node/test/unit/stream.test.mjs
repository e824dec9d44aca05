import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ClosedError, ExhaustedError, HaltedError, InvalidError, UnavailableError, UnknownKeyError } from '@firn/firn';
import { refusal, scriptedClient, seeded } from './support.mjs';

const counts = (link) => link.requests.map(({ count, minCount }) => [count, minCount]);

test('at a steady rate only the first call waits, and waste stays in proportion', (t) => {
  for (const [perSecond, latencyMs] of [
    [3, 5],
    [1000, 5],
    [100_000, 20],
  ]) {
    for (const pick of [(firn) => firn.snowflake, (firn) => firn.key('order')]) {
      const { firn, link } = scriptedClient(t);
      link.latencyMs = latencyMs;
      const run = (seconds) => {
        for (let call = 0; call < perSecond * seconds; call++) {
          pick(firn).nextSync();
          link.pass(1000 / perSecond);
        }
      };
      run(1);
      const warmUpWaits = link.counts.waits;
      run(4);
      assert.equal(link.counts.waits, warmUpWaits, `at ${perSecond} a second`);
      if (perSecond <= 1000) assert.equal(warmUpWaits, 1);
      assert.ok(link.counts.fetched <= 4 * 5 * perSecond + 1000, `fetched ${link.counts.fetched} at ${perSecond} a second`);
    }
  }
});

test('fetching ahead starts at half of a batch, or half of its life', (t) => {
  const { firn, link } = scriptedClient(t);
  for (let call = 0; call < 31; call++) firn.snowflake.nextSync();
  assert.deepEqual(counts(link), [[64, 1]]);
  link.pass(100);
  firn.snowflake.nextSync();
  assert.deepEqual(counts(link).at(-1), [128, 1]);
  link.pass(499);
  firn.snowflake.nextSync();
  assert.equal(link.requests.length, 2);
  link.pass(1);
  firn.snowflake.nextSync();
  assert.deepEqual(counts(link).slice(2), [[16, 1]]);
});

test('a snowflake ID ends at its age, counted from the request', (t) => {
  const { firn, link } = scriptedClient(t, { timeoutMs: 5000 });
  link.latencyMs = 400;
  assert.equal(firn.snowflake.nextSync(), 1n);
  link.script = () => ({ type: 'unanswered', trouble: 'all are down' });
  link.pass(599);
  assert.equal(firn.snowflake.nextSync(), 2n);
  link.pass(1);
  assert.throws(firn.snowflake.nextSync, { name: 'UnavailableError', message: /5000 ms: all are down/ });
});

test('a stale reply serves only those who waited when it was asked for', async (t) => {
  const { firn, link } = scriptedClient(t);
  link.latencyMs = 1500;
  const calls = [firn.snowflake.next(), firn.snowflake.next(), firn.snowflake.next()];
  link.settle();
  assert.deepEqual(await Promise.all(calls), [1n, 65n, 66n]);
});

test('with a max age of 0 and for an ordered key, nothing is held', async (t) => {
  const { firn, link } = scriptedClient(t, { maxAgeMs: 0 });
  const calls = [firn.snowflake.next(), firn.snowflake.take(5), firn.snowflake.next()];
  link.settle();
  await Promise.all(calls);
  link.script = ({ minCount }) => ({ count: minCount, freshForMs: 0, settings: { ordered: true } });
  firn.key('invoice').nextSync();
  firn.key('invoice').takeSync(3);
  assert.deepEqual(counts(link), [
    [1, 1],
    [6, 1],
    [1000, 1],
    [3, 3],
  ]);
  assert.equal(link.pending.length, 0);
});

for (const clock of ['now', 'wall']) {
  test(`a dated key ends with its period by the clock "${clock}" alone`, (t) => {
    const { firn, link } = scriptedClient(t);
    link.script = () => ({ freshForMs: 100_000 });
    const key = firn.key('order');
    assert.deepEqual([key.nextSync(), key.nextSync()], [1n, 2n]);
    link[clock] += 99_898;
    assert.equal(key.nextSync(), 3n);
    link[clock] += 1;
    assert.equal(key.nextSync(), 1001n);
    assert.deepEqual(link.requests[1].previous, { end: 1001n, space: 'here' });
  });
}

test('a large call for snowflake IDs gathers several replies', (t) => {
  const { firn, link } = scriptedClient(t);
  link.script = ({ count }) => ({ count: Math.min(count, 300) });
  link.latencyMs = 700;
  assert.deepEqual(
    firn.snowflake.takeSync(1000),
    Array.from({ length: 1000 }, (_, i) => BigInt(i + 1)),
  );
});

test('a call that fails uses none of the held IDs, and those behind it are served', async (t) => {
  const { firn, link } = scriptedClient(t);
  const key = firn.key('order');
  key.nextSync();
  link.script = () => refusal('exhausted');
  const large = assert.rejects(key.take(5000), ExhaustedError);
  assert.equal(key.nextSync(), 2n);
  await large;
  assert.equal(link.requests[1].minCount, 4001);
});

test('with a few IDs left, the waiters who fit get them', async (t) => {
  const { firn, link } = scriptedClient(t);
  link.script = ({ minCount }) => {
    const idsLeft = 4 - Number(link.nextId - 1n);
    return minCount > idsLeft ? refusal('exhausted', { idsLeft }) : { count: minCount };
  };
  const calls = Promise.allSettled([1, 2, 5, 1, 1].map(firn.key('small').take));
  link.settle();
  assert.deepEqual(
    (await calls).map((call) => call.value ?? call.reason.name),
    [[1n], [2n, 3n], 'ExhaustedError', [4n], 'ExhaustedError'],
  );
});

test('a halt or a retirement drops what is held, and other failures do not', (t) => {
  for (const [outcome, error] of [
    [refusal('halted'), HaltedError],
    [refusal('unknown_key', { retired: true }), UnknownKeyError],
    [refusal('unknown_key')],
  ]) {
    const { firn, link } = scriptedClient(t);
    const key = firn.key('order');
    key.nextSync();
    link.script = () => outcome;
    key.takeSync(600);
    link.pass(5);
    if (error) assert.throws(key.nextSync, error);
    else assert.equal(key.nextSync(), 602n);
  }
});

test('a failed prefetch is repeated by a call, at most every 100 ms', (t) => {
  const { firn, link } = scriptedClient(t);
  const key = firn.key('order');
  key.nextSync();
  link.script = () => ({ type: 'unanswered' });
  key.takeSync(600);
  link.settle();
  link.pass(99);
  key.nextSync();
  assert.equal(link.requests.length, 2);
  link.pass(1);
  key.nextSync();
  assert.equal(link.requests.length, 3);
});

test('a caller who joins an outage late has a whole timeout', async (t) => {
  const { firn, link } = scriptedClient(t, { timeoutMs: 60_000 });
  const healedAt = link.now + 80_000;
  link.latencyMs = 1000;
  link.script = () => (link.now < healedAt ? { type: 'unanswered' } : {});
  const early = assert.rejects(firn.key('order').next(), UnavailableError);
  link.pass(30_000);
  assert.equal(firn.key('order').nextSync(), 1n);
  await early;
});

test('dropHeld forgets held IDs, replies in flight and what a call has gathered', async (t) => {
  const { firn, link } = scriptedClient(t);
  firn.key('order').nextSync();
  firn.snowflake.nextSync();
  const call = firn.snowflake.take(500);
  link.script = () => ({ count: 100 });
  link.block(Infinity);
  const second = firn.snowflake.take(500);
  link.block(Infinity);
  const firstNew = link.nextId;
  firn.dropHeld();
  link.settle();
  await call;
  assert.ok((await second)[0] >= firstNew);
  assert.ok(firn.key('order').nextSync() >= firstNew);
});

test('close wakes waiters, and refuses later calls though IDs were held', async (t) => {
  const { firn } = scriptedClient(t);
  const key = firn.key('order');
  key.nextSync();
  key.nextSync();
  const waiting = [firn.snowflake.next(), firn.key('other').take(3), firn.check()];
  firn.close();
  for (const call of waiting) await assert.rejects(call, ClosedError);
  assert.throws(key.nextSync, ClosedError);
  await assert.rejects(key.next, ClosedError);
});

test('past 10,000 keys the longest idle are dropped, and their handles go on', (t) => {
  const { firn, link } = scriptedClient(t);
  const [idle, busy] = [firn.key('idle'), firn.key('busy')];
  assert.equal(firn.key('idle'), idle);
  assert.deepEqual([idle.nextSync(), busy.nextSync()], [1n, 1001n]);
  for (let tenant = 0; tenant < 10_000; tenant++) {
    firn.key(`tenant:${tenant}`);
    if (tenant === 5000) busy.nextSync();
  }
  assert.equal(busy.nextSync(), 1003n);
  assert.deepEqual([firn.key('idle').nextSync(), idle.nextSync(), firn.key('idle').nextSync()], [2001n, 2002n, 2003n]);
  assert.equal(link.requests.length, 3);
});

test('bad arguments are refused before anything is sent', async (t) => {
  const { firn, link } = scriptedClient(t);
  for (const count of [-1, 1.5, 10_000_001, NaN, '3', 3n, undefined]) {
    assert.throws(() => firn.snowflake.takeSync(count), InvalidError);
    await assert.rejects(firn.key('order').take(count), InvalidError);
  }
  for (const name of ['', 'é'.repeat(128), 'a\n', '\ud800', 7, undefined]) assert.throws(() => firn.key(name), InvalidError);
  for (const id of [-1n, 2n ** 64n, 2 ** 53, '', '0x10', '1e3', null])
    await assert.rejects(firn.snowflake.decode(id), InvalidError);
  await assert.rejects(firn.snowflake.bounds(new Date('soon'), new Date()), InvalidError);
  assert.deepEqual(firn.snowflake.takeSync(0), []);
  assert.deepEqual(link.requests, []);
});

test('under any mix of calls and faults, IDs rise in the order of the calls and are fresh', async (t) => {
  for (let seed = 1; seed <= 60; seed++) {
    const random = seeded(seed);
    const { firn, link } = scriptedClient(t, { maxAgeMs: [0, 20, 1000][seed % 3] });
    const isKey = seed % 2 === 0;
    const lifeMs = link.settings.maxAgeMs;
    const source = isKey ? firn.key('order') : firn.snowflake;
    const issues = [];
    link.script = ({ count, minCount }) => {
      link.latencyMs = 1 + random(30);
      if (random(10) === 0) return random(2) ? { type: 'unanswered' } : refusal('exhausted');
      issues.push({ first: link.nextId, at: link.now });
      return { count: minCount + random(count - minCount + 1), freshForMs: isKey ? lifeMs : Infinity };
    };
    const calls = [];
    for (let step = 0; step < 400; step++) {
      const count = 1 + random(200);
      const ways = [
        async () => [await source.next()],
        async () => [source.nextSync()],
        () => source.take(count),
        async () => source.takeSync(count),
      ];
      const [way, at] = [random(8) ? random(2) : 2 + random(2), link.now];
      const refused = (error) => assert.ok(error instanceof ExhaustedError, error);
      calls.push(ways[way]().then((ids) => ({ ids, at, count: way < 2 ? 1 : count }), refused));
      if (random(4) === 0) link.pass(random(random(20) ? 10 : 1500));
      if (random(3) === 0) link.poll();
      if (random(100) === 0) firn.dropHeld();
    }
    link.settle();
    const served = (await Promise.all(calls)).filter(Boolean);
    assert.ok(served.length > 200, `seed ${seed}`);
    let last = 0n;
    for (const { ids, at, count } of served) {
      assert.equal(ids.length, count);
      assert.ok(issues.findLast(({ first }) => first <= ids[0]).at >= at - lifeMs, `seed ${seed}: ${ids[0]} is stale`);
      for (const id of ids) {
        assert.ok(id > last, `seed ${seed}`);
        last = id;
      }
    }
  }
});
