import { performance } from 'node:perf_hooks';
import { clearTimeout, setTimeout } from 'node:timers';
import { closedFailure, type Failure, toError } from './errors.js';
import type { Link } from './link.js';
import type { Answered, Outcome, Request } from './messages.js';

type Result<Value> = { value: Value } | { failure: Failure };

export interface Waiter<Want, Value> {
  readonly want: Want;
  readonly deadline: number;
  /** Whether the request in flight was made on its behalf, and so after its call began. */
  asked: boolean;
  readonly wake: (result: Result<Value>) => void;
}

/** A moment by the monotonic clock and by the wall clock, in milliseconds. */
export interface Moment {
  at: number;
  wall: number;
}

/**
 * Callers who wait in order for a server, by a promise or by blocking. While any waits, exactly one round is in
 * flight. Rounds follow one another until each caller has been answered or has reached its own timeout.
 */
export abstract class Queue<Want, Value, Reply> {
  protected readonly link: Link;
  protected readonly waiters = new Set<Waiter<Want, Value>>();
  protected inFlight = false;
  #latestDeadline = 0;
  #retries = 0;
  #trouble: string | undefined;

  constructor(link: Link) {
    this.link = link;
  }

  /** Returns the next request, and marks the waiters for whom it asks. */
  protected abstract request(): Request;
  /** Takes the reply to a request that was sent no earlier than `sent`. */
  protected abstract answered(answer: Answered<Reply>, sent: Moment): void;
  /** Called when a round has failed: for good if there is a failure, and then it must wake those who were asked for. */
  protected abstract failed(failure: Failure | undefined): void;
  /** Called when a waiter has left at its timeout. */
  protected left(): void {}

  protected async wait(want: Want): Promise<Value> {
    let timer: NodeJS.Timeout | undefined;
    const result = await new Promise<Result<Value>>((wake) => {
      const waiter = this.#join(want, wake);
      // This timer is also what keeps the program alive for the call.
      timer = setTimeout(() => this.#expire(waiter), this.link.settings.timeoutMs);
    });
    clearTimeout(timer);
    return unwrap(result);
  }

  protected waitSync(want: Want): Value {
    let result: Result<Value> | undefined;
    const waiter = this.#join(want, (given) => {
      result = given;
    });
    while (result === undefined) {
      const leftMs = waiter.deadline - performance.now();
      if (leftMs > 0) this.link.block(leftMs);
      else this.#expire(waiter);
    }
    return unwrap(result);
  }

  protected wake(waiter: Waiter<Want, Value>, result: Result<Value>): void {
    this.waiters.delete(waiter);
    waiter.wake(result);
  }

  protected startRound(): void {
    const started: Moment = { at: performance.now(), wall: Date.now() };
    const withinMs = this.waiters.size > 0 ? this.#latestDeadline - started.at : this.link.settings.timeoutMs;
    this.inFlight = true;
    this.link.send({ request: this.request(), retries: this.#retries, withinMs }, (outcome) => {
      this.#endRound(outcome as Outcome<Reply>, started);
    });
  }

  #join(want: Want, wake: (result: Result<Value>) => void): Waiter<Want, Value> {
    if (this.link.closed) throw toError(closedFailure);
    this.link.counts.waits++;
    this.#latestDeadline = performance.now() + this.link.settings.timeoutMs;
    const waiter = { want, deadline: this.#latestDeadline, asked: false, wake };
    this.waiters.add(waiter);
    if (!this.inFlight) this.startRound();
    return waiter;
  }

  #endRound(outcome: Outcome<Reply>, started: Moment): void {
    this.inFlight = false;
    if (this.link.closed) {
      for (const waiter of this.waiters) this.wake(waiter, { failure: closedFailure });
      return;
    }
    if (outcome.type === 'answered') {
      this.answered(outcome, { at: started.at + outcome.sentAfterMs, wall: started.wall + outcome.sentAfterMs });
    } else {
      this.failed(outcome.type === 'refused' ? outcome.failure : undefined);
    }
    this.#trouble = outcome.type === 'unanswered' ? (outcome.trouble ?? this.#trouble) : undefined;

    const now = performance.now();
    for (const waiter of this.waiters) {
      waiter.asked = false;
      if (waiter.deadline <= now) this.#giveUp(waiter);
    }
    this.#retries = outcome.type === 'unanswered' && this.waiters.size > 0 ? this.#retries + 1 : 0;
    if (this.waiters.size > 0) this.startRound();
  }

  #expire(waiter: Waiter<Want, Value>): void {
    this.link.poll(); // after a long stall of the event loop, the timer runs before a reply that came in time
    if (this.waiters.has(waiter)) this.#giveUp(waiter);
  }

  #giveUp(waiter: Waiter<Want, Value>): void {
    const { timeoutMs, servers } = this.link.settings;
    const trouble = this.#trouble ?? `still waiting for ${servers.join(', ')}`;
    this.wake(waiter, {
      failure: { kind: 'unavailable', message: `no Firn server met the call within ${timeoutMs} ms: ${trouble}` },
    });
    this.left();
  }
}

function unwrap<Value>(result: Result<Value>): Value {
  if ('failure' in result) throw toError(result.failure);
  return result.value;
}
