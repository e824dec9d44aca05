import { performance } from 'node:perf_hooks';
import { clientOn } from '../../dist/esm/client.js';
import { toSettings } from '../../dist/esm/settings.js';

/** Returns a function that gives whole numbers below its argument, the same ones for the same seed. */
export function seeded(seed) {
  let state = seed;
  return (below) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}

/** Stands in for the network thread and the server behind it, on clocks that only the test moves. */
class ScriptedLink {
  counts = { waits: 0, requests: 0, fetched: 0 };
  closed = false;
  now = 1000;
  wall = Date.UTC(2030, 0, 1);
  latencyMs = 1;
  requests = [];
  pending = [];
  nextId = 1n;
  /** Returns what differs from a plain, full reply: members of the reply, or a whole outcome. */
  script = () => ({});

  constructor(settings) {
    this.settings = settings;
  }

  pass(ms) {
    this.now += ms;
    this.wall += ms;
  }

  send({ request }, done) {
    this.counts.requests++;
    this.requests.push(request);
    this.pending.push({ done, outcome: this.#outcome(request), dueAt: this.now + this.latencyMs });
  }

  #outcome(request) {
    const scripted = this.script(request);
    if (scripted.type) return scripted;
    const count = scripted.count ?? request.count;
    const runs = [{ first: this.nextId, count, stride: 1n }];
    this.nextId += BigInt(count ?? 0);
    const reply = { space: 'here', runs, count, end: this.nextId, freshForMs: Infinity, settings: {}, ...scripted };
    return { type: 'answered', reply, server: 0, sentAfterMs: 0, tookMs: this.latencyMs };
  }

  poll() {
    while (this.pending[0]?.dueAt <= this.now) {
      const { done, outcome } = this.pending.shift();
      done(outcome);
    }
  }

  block(limitMs) {
    this.pass(Math.max(0, Math.min(limitMs, this.pending[0].dueAt - this.now)));
    this.poll();
  }

  /** Lets time pass until nothing is in flight. */
  settle() {
    while (this.pending.length > 0) this.block(Infinity);
  }

  reset() {
    for (const { done } of this.pending.splice(0)) done({ type: 'unanswered' });
  }

  close() {
    this.closed = true;
    this.reset();
  }
}

export function scriptedClient(t, options = {}) {
  const link = new ScriptedLink(toSettings({ servers: 'localhost', ...options }));
  const firn = clientOn(link);
  Date.now = () => link.wall;
  performance.now = () => link.now;
  t.after(() => {
    firn.close();
    Date.now = realDateNow;
    delete performance.now;
  });
  return { firn, link };
}

const realDateNow = Date.now;

export const refusal = (kind, more) => ({ type: 'refused', failure: { kind, message: `it is ${kind}`, ...more } });
