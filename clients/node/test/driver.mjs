// Puts the client under the control of the scenarios that all clients share: a JSON command a line, and a reply to each.
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import * as client from '@firn/firn';

const kinds = Object.entries({
  unauthorized: client.UnauthorizedError,
  invalid: client.InvalidError,
  unavailable: client.UnavailableError,
  unknown_key: client.UnknownKeyError,
  halted: client.HaltedError,
  exhausted: client.ExhaustedError,
  mismatch: client.MismatchError,
  closed: client.ClosedError,
});

let firn;

async function takeAsOneTask({ key, calls = 1, batch, async }) {
  const source = key === undefined ? firn.snowflake : firn.key(key);
  const results = [];
  for (let call = 0; call < calls; call++) {
    if (batch === undefined) results.push(async ? await source.next() : source.nextSync());
    else results.push(async ? await source.take(batch) : source.takeSync(batch));
  }
  return results.flat();
}

const operations = {
  connect({ servers, token, space, ca, timeout_ms: timeoutMs, max_age_ms: maxAgeMs }) {
    firn?.close();
    firn = client.createClient({ servers, token, space, ca: ca && readFileSync(ca), timeoutMs, maxAgeMs });
  },
  check: async () => ({ space: (await firn.check()).space }),
  async take(command) {
    const tasks = Array.from({ length: command.threads ?? 1 }, () => takeAsOneTask(command));
    await Promise.allSettled(tasks);
    const ids = await Promise.all(tasks);
    return { ids, labels: command.labels ? ids.map((own) => own.map(firn.key(command.key).labelSync)) : undefined };
  },
  label: async ({ key, id }) => ({ label: await firn.key(key).label(id) }),
  async decode({ id }) {
    const { time, worker, sequence } = await firn.snowflake.decode(id);
    return { unix_ms: time.getTime(), worker, sequence };
  },
  bounds: ({ from_ms: from, to_ms: to }) => firn.snowflake.bounds(from, to),
  drop: () => firn.dropHeld(),
  close: () => firn.close(),
};

for await (const line of createInterface({ input: process.stdin })) {
  let reply;
  try {
    const command = JSON.parse(line);
    reply = (await operations[command.op](command)) ?? {};
  } catch (error) {
    reply = { error: kinds.find(([, type]) => error instanceof type)?.[0] ?? 'other', message: error.message };
  }
  console.log(JSON.stringify(reply, (_, value) => (typeof value === 'bigint' ? String(value) : value)));
}
