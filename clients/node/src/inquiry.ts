import type { Failure } from './errors.js';
import type { Link } from './link.js';
import type { Answered, InfoReply, InfoRequest } from './messages.js';
import { Queue } from './queue.js';

/** One question to /v1/info. Callers who ask it at the same time share the request. */
export class Inquiry extends Queue<undefined, InfoReply, InfoReply> {
  readonly #request: InfoRequest;

  constructor(link: Link, about: Omit<InfoRequest, 'route'>) {
    super(link);
    this.#request = { route: 'info', ...about };
  }

  ask(): Promise<InfoReply> {
    return this.wait(undefined);
  }

  askSync(): InfoReply {
    return this.waitSync(undefined);
  }

  protected override request(): InfoRequest {
    return this.#request;
  }

  protected override answered({ reply }: Answered<InfoReply>): void {
    for (const waiter of this.waiters) this.wake(waiter, { value: reply });
  }

  protected override failed(failure: Failure | undefined): void {
    if (failure) for (const waiter of this.waiters) this.wake(waiter, { failure });
  }
}
