import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from 'node:worker_threads';
import { closedFailure } from './errors.js';
import type { FromWorker, Outcome, Round, ToWorker, WorkerData } from './messages.js';
import type { Settings } from './settings.js';
import { workerSource } from './worker-source.js';

const PING_AFTER_MS = 1000;
const DEAD_AFTER_MS = 10_000;

interface Thread {
  worker: Worker;
  port: MessagePort;
  posted: Int32Array;
  /** The value of `posted` when the port was last emptied. */
  seen: number;
  /** How long callers have been blocked since the thread last posted anything. */
  silentMs: number;
}

/**
 * The caller's end of the network thread, which starts with the first round and never keeps the program alive.
 * Outcomes arrive by the event loop, or by `poll` and `block` while that does not turn.
 */
export class Link {
  readonly settings: Settings;
  /** For benchmarks and tests. */
  readonly counts = { waits: 0, requests: 0, fetched: 0 };
  closed = false;

  readonly #pending = new Map<number, (outcome: Outcome) => void>();
  #thread: Thread | undefined;
  // What a new thread has to know of the earlier ones.
  #space: string | undefined;
  #server = 0;

  constructor(settings: Settings) {
    this.settings = settings;
    this.#space = settings.space;
  }

  /** Starts a round. `done` is called exactly once, and at once if the round cannot start. */
  send(round: Round, done: (outcome: Outcome) => void): void {
    const id = ++this.counts.requests;
    this.#pending.set(id, done);
    try {
      this.#thread ??= this.#start();
    } catch (error) {
      this.#lose(`cannot start: ${(error as Error).message}`);
      return;
    }
    this.#thread.port.postMessage({ id, round } satisfies ToWorker);
  }

  /** Delivers the outcomes that have arrived. */
  poll(): void {
    const thread = this.#thread;
    if (!thread) return;
    const posted = Atomics.load(thread.posted, 0);
    if (posted === thread.seen) return;
    thread.seen = posted;
    thread.silentMs = 0;
    for (let entry = receiveMessageOnPort(thread.port); entry; entry = receiveMessageOnPort(thread.port)) {
      this.#receive(thread, entry.message);
    }
  }

  /** Blocks until something arrives, for at most `limitMs`, and delivers it. */
  block(limitMs: number): void {
    const thread = this.#thread;
    if (!thread) return;
    const waitMs = Math.min(limitMs, PING_AFTER_MS);
    if (Atomics.wait(thread.posted, 0, thread.seen, waitMs) === 'timed-out') {
      // A thread that was killed says nothing, and its 'exit' event cannot reach a blocked caller.
      thread.silentMs += waitMs;
      if (thread.silentMs >= DEAD_AFTER_MS) this.#lose('has stopped answering');
      else thread.port.postMessage('ping' satisfies ToWorker);
    }
    this.poll();
  }

  /** Ends the thread, with its connections and the replies that are on their way. The next round starts another. */
  reset(): void {
    this.#stop({ type: 'unanswered' });
  }

  close(): void {
    this.closed = true;
    this.#stop({ type: 'refused', failure: closedFailure });
  }

  #start(): Thread {
    const { port1: port, port2 } = new MessageChannel();
    const posted = new Int32Array(new SharedArrayBuffer(4));
    const workerData: WorkerData = {
      settings: { ...this.settings, space: this.#space },
      firstServer: this.#server,
      port: port2,
      posted,
    };
    // The program's flags and NODE_OPTIONS stay out: --input-type would change how the source is read,
    // and --import or --require would run the program's own code here, which may make a client in turn.
    const worker = new Worker(workerSource, { eval: true, execArgv: [], env: {}, name: 'firn', workerData, transferList: [port2] });
    const thread: Thread = { worker, port, posted, seen: 0, silentMs: 0 };
    port.on('message', (message: FromWorker) => this.#receive(thread, message));
    worker.on('error', (error: Error) => thread === this.#thread && this.#lose(`has failed: ${error.message}`));
    worker.on('exit', () => this.#receive(thread, 'ended'));
    port.unref();
    worker.unref();
    return thread;
  }

  #receive(thread: Thread, message: FromWorker): void {
    if (thread !== this.#thread || message === 'pong') return;
    if (message === 'ended') {
      this.#lose('has ended');
      return;
    }
    const { id, outcome } = message;
    if (outcome.type === 'answered') {
      this.#space = outcome.reply.space;
      this.#server = outcome.server;
    }
    const done = this.#pending.get(id);
    this.#pending.delete(id);
    done?.(outcome);
  }

  #lose(how: string): void {
    this.#stop({ type: 'refused', failure: { kind: 'unavailable', message: `the Firn client's network thread ${how}` } });
  }

  #stop(outcome: Outcome): void {
    this.#thread?.port.close();
    void this.#thread?.worker.terminate();
    this.#thread = undefined;
    const pending = [...this.#pending.values()];
    this.#pending.clear();
    for (const done of pending) done(outcome);
  }
}
