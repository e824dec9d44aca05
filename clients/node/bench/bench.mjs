// Measures the client beside local generators, and prints the lines that bench/clients.go reads.
// Usage: node bench.mjs SERVER KEY ROUNDS
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Snowflake } from '@sapphire/snowflake';
import { clientOn } from '../dist/esm/client.js';
import { connect } from '../dist/esm/index.js';
import { Link } from '../dist/esm/link.js';
import { toSettings } from '../dist/esm/settings.js';

const [servers, keyName, rounds] = process.argv.slice(2);
const ROUND_MS = 400;
const CALLS_A_LOOP = 8192;
const STEADY_SECONDS = 30;

const print = (line) => console.log(JSON.stringify(line));

async function compare() {
  const firn = await connect({ servers });
  const key = firn.key(keyName);
  const sapphire = new Snowflake(new Date('2020-01-01'));
  // Every ID is stored, so each has to exist as a value on the heap. Each loop is its own function, as in a real caller.
  const kept = new Array(1024).fill(null);
  const loops = {
    sync() {
      for (let i = 0; i < CALLS_A_LOOP; i++) kept[i & 1023] = firn.snowflake.nextSync();
    },
    sapphire() {
      for (let i = 0; i < CALLS_A_LOOP; i++) kept[i & 1023] = sapphire.generate();
    },
    key() {
      for (let i = 0; i < CALLS_A_LOOP; i++) kept[i & 1023] = key.nextSync();
    },
    uuid() {
      for (let i = 0; i < CALLS_A_LOOP; i++) kept[i & 1023] = randomUUID();
    },
    async awaited() {
      for (let i = 0; i < CALLS_A_LOOP; i++) kept[i & 1023] = await firn.snowflake.next();
    },
  };

  const names = Object.keys(loops);
  const ns = Object.fromEntries(names.map((name) => [name, []]));
  for (const name of names) await nsPerCall(loops[name]);
  for (let round = 0; round < Number(rounds); round++) {
    for (const name of names) ns[name].push(await nsPerCall(loops[name]));
    names.reverse();
  }
  firn.close();

  const peers = { sapphire: '@sapphire/snowflake', uuid: 'crypto.randomUUID' };
  for (const [path, ours, theirs, atLeast] of [
    ['Node, snowflake, `nextSync()`', 'sync', 'sapphire', 2],
    ['Node, snowflake, `nextSync()`', 'sync', 'uuid', 1],
    ['Node, snowflake, `await next()`', 'awaited', 'sapphire', 0],
    ['Node, key, `nextSync()`', 'key', 'sapphire', 0],
  ]) {
    print({ path, peer: peers[theirs], firn_ns: ns[ours], peer_ns: ns[theirs], at_least: atLeast });
  }
}

async function nsPerCall(loop) {
  const start = performance.now();
  let calls = 0;
  for (; performance.now() - start < ROUND_MS; calls += CALLS_A_LOOP) await loop();
  return ((performance.now() - start) * 1e6) / calls;
}

/** Takes an ID each millisecond, from a client whose counters it can read. */
async function steady(kind, pick) {
  const link = new Link(toSettings({ servers }));
  const firn = clientOn(link);
  await firn.check();
  link.counts.waits = 0; // the check was no call for an ID
  const start = performance.now();
  let calls = 0;
  let last = 0n;
  const callUntil = async (total) => {
    for (; calls < total; calls++) {
      while (performance.now() < start + calls) await sleep(1);
      const id = pick(firn).nextSync();
      if (id <= last) throw new Error(`${id} came after ${last}`);
      last = id;
    }
    return { ...link.counts };
  };
  const warm = await callUntil(1000);
  const end = await callUntil(1000 + 1000 * STEADY_SECONDS);
  firn.close();
  const since = (counter) => (end[counter] - warm[counter]).toLocaleString('en');
  print({
    what: `Node, ${kind}: calls that waited at a steady 1,000 IDs a second`,
    value: `${since('waits')} of ${STEADY_SECONDS},000, with ${since('fetched')} IDs fetched in ${since('requests')} requests; ${warm.waits} in the first second`,
    target: 'under 1 in 10,000',
  });
}

await compare();
await Promise.all([steady('snowflake', (firn) => firn.snowflake), steady('key', (firn) => firn.key(keyName))]);
