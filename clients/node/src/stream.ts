import { performance } from 'node:perf_hooks';
import { closedFailure, type Failure, toError } from './errors.js';
import { type Batch, expand, Held } from './held.js';
import type { Link } from './link.js';
import type { Answered, KeySettings, Run, RunsReply, RunsRequest } from './messages.js';
import { Pace } from './pace.js';
import { type Moment, Queue } from './queue.js';
import { checkCount, MAX_COUNT } from './values.js';

const SNOWFLAKE_FIRST_COUNT = 64;
const SNOWFLAKE_LEAST_COUNT = 16;
const KEY_COUNT = 1000;
const KEY_HORIZON_MS = 600_000;
/** A key's IDs end this much sooner than the server says, in case its clock runs faster than ours. */
const CLOCK_MARGIN = 0.999;
const REFETCH_AFTER_MS = 100;
/** How often calls look for a reply that is due. In a synchronous loop nothing else would. */
const POLL_EVERY_MS = 1;

/** A waiting call. One for snowflake IDs collects them reply by reply; one for a key's gets all or none. */
interface Order {
  count: number;
  lacks: number;
  runs: Run[];
}

/** The snowflake IDs, or those of one key: held in memory, fetched ahead, and handed out once each. */
export class Stream extends Queue<Order, Run[], RunsReply> {
  /** The key's settings, as of its last reply. */
  settings: KeySettings | undefined;

  readonly #key: string | undefined;
  readonly #held = new Held();
  readonly #pace: Pace;
  #previous: RunsRequest['previous'];
  // Fetching ahead is due once no more than #lowWater IDs are held, or from #renewAt on, but never before #refetchAt.
  #lowWater = 0;
  #renewAt = Infinity;
  #refetchAt = 0;

  // The lane is a stretch of the first held run that calls may take with no bookkeeping, until a time.
  // Its next ID and stride are in a typed array, where V8 adds them as machine words.
  readonly #lane = new BigInt64Array(2);
  #laneSize = 0;
  #laneLeft = 0;
  #laneEnd = 0;
  #laneWallEnd = Infinity;

  constructor(link: Link, key?: string) {
    super(link);
    this.#key = key;
    this.#pace = key === undefined ? new Pace(link.settings.maxAgeMs, SNOWFLAKE_FIRST_COUNT) : new Pace(KEY_HORIZON_MS, KEY_COUNT);
  }

  get hasWaiters(): boolean {
    return this.waiters.size > 0;
  }

  next(): Promise<bigint> {
    return this.#laneIsOpen() ? Promise.resolve(this.#takeFromLane()) : this.#nextSlowly();
  }

  nextSync(): bigint {
    return this.#laneIsOpen() ? this.#takeFromLane() : firstId(this.#takeHeld(1) ?? this.waitSync(orderOf(1)));
  }

  async take(count: number): Promise<bigint[]> {
    return expand(this.#takeHeld(checkCount(count)) ?? (await this.wait(orderOf(count))));
  }

  takeSync(count: number): bigint[] {
    return expand(this.#takeHeld(checkCount(count)) ?? this.waitSync(orderOf(count)));
  }

  /** Forgets the IDs that are held, and those that waiting calls have collected. */
  dropHeld(): void {
    this.#closeLane();
    this.#held.drop(() => true);
    for (const { want } of this.waiters) Object.assign(want, orderOf(want.count));
  }

  async #nextSlowly(): Promise<bigint> {
    return firstId(this.#takeHeld(1) ?? (await this.wait(orderOf(1))));
  }

  // Every call reads the clocks that its IDs depend on, so no freeze or late timer lets a stale one out.
  #laneIsOpen(): boolean {
    return (
      this.#laneLeft > 0 &&
      (this.#laneEnd === Infinity || performance.now() < this.#laneEnd) &&
      (this.#laneWallEnd === Infinity || Date.now() < this.#laneWallEnd)
    );
  }

  #takeFromLane(): bigint {
    const lane = this.#lane;
    const id = lane[0] as bigint;
    lane[0] = id + (lane[1] as bigint);
    this.#laneLeft--;
    return id;
  }

  /** Books the IDs that left by the lane. It must come before any other use of #held. */
  #closeLane(): void {
    this.#handOut(this.#laneSize - this.#laneLeft);
    this.#laneSize = this.#laneLeft = 0;
  }

  /** Opens the lane up to the next call that has something to do: start a fetch, look for a reply, or drop stale IDs. */
  #openLane(now: number): void {
    const batch = this.#held.oldest;
    const run = batch?.runs[0];
    if (!batch || !run) return;
    let size = run.count;
    let end = this.#renewAt;
    if (this.inFlight) end = now + POLL_EVERY_MS;
    else if (now < this.#refetchAt) end = this.#refetchAt;
    else size = Math.min(size, this.#held.count - this.#lowWater - 1);
    this.#lane[0] = run.first;
    this.#lane[1] = run.stride;
    this.#laneSize = this.#laneLeft = Math.max(size, 0);
    this.#laneEnd = Math.min(end, batch.end);
    this.#laneWallEnd = batch.wallEnd;
  }

  /** Returns IDs from memory, or undefined if the call has to wait. */
  #takeHeld(count: number): Run[] | undefined {
    if (this.link.closed) throw toError(closedFailure);
    if (count === 0) return [];
    this.#closeLane();
    this.link.poll();
    const now = this.#dropStale();
    if (this.hasWaiters || this.#held.count < count) return undefined;
    const runs = this.#handOut(count);
    const isDue = this.#held.count <= this.#lowWater || now >= this.#renewAt;
    if (isDue && !this.inFlight && now >= this.#refetchAt) this.startRound();
    this.#openLane(now);
    return runs;
  }

  #handOut(count: number, into?: Run[]): Run[] {
    this.#pace.used += count;
    return this.#held.take(count, into);
  }

  /** Returns the time at which the remaining IDs were fresh. */
  #dropStale(): number {
    const now = performance.now();
    this.#held.drop((batch) => isStale(batch, now));
    return now;
  }

  protected override request(): RunsRequest {
    const now = this.#dropStale();
    let lacking = -this.#held.count;
    for (const waiter of this.waiters) {
      if (lacking + waiter.want.lacks > MAX_COUNT) break;
      lacking += waiter.want.lacks;
      waiter.asked = true;
    }
    lacking = Math.max(lacking, 1);
    const key = this.#key;
    const holdsNothing = key === undefined ? this.link.settings.maxAgeMs === 0 : this.settings?.ordered;
    const least = key === undefined ? SNOWFLAKE_LEAST_COUNT : Math.min(this.settings?.step ?? KEY_COUNT, KEY_COUNT);
    const count = holdsNothing ? lacking : Math.max(lacking, this.#pace.nextCount(now, least));
    return { route: 'runs', key, count, minCount: key === undefined ? 1 : lacking, previous: this.#previous };
  }

  protected override answered({ reply, tookMs }: Answered<RunsReply>, sent: Moment): void {
    this.#closeLane();
    const now = this.#dropStale();
    const batch = this.#batchOf(reply, sent);
    if (this.#key !== undefined) {
      this.settings = reply.settings;
      this.#previous = { end: reply.end, space: reply.space };
    }
    this.link.counts.fetched += reply.count;
    this.#lowWater = this.#pace.lowWater(reply.count, tookMs);
    this.#renewAt = batch.halfLife;
    this.#refetchAt = 0;
    this.#held.drop((older) => now >= older.halfLife);
    this.#held.add(batch);
    this.#serve(isStale(batch, now));
    this.#dropStale();
  }

  #batchOf({ runs, count, freshForMs, settings }: RunsReply, sent: Moment): Batch {
    if (this.#key === undefined) {
      const lifeMs = Math.min(this.link.settings.maxAgeMs, freshForMs);
      return { runs, count, halfLife: sent.at + lifeMs / 2, end: sent.at + lifeMs, wallEnd: Infinity };
    }
    const lifeMs = settings.ordered ? 0 : freshForMs * CLOCK_MARGIN;
    // The monotonic clock stops while the machine is suspended, and the date does not.
    return { runs, count, halfLife: Infinity, end: sent.at + lifeMs, wallEnd: sent.wall + lifeMs };
  }

  /** Serves the waiters in order, as far as the held IDs go. Stale ones are only for those who were asked for. */
  #serve(onlyAsked: boolean): void {
    for (const waiter of this.waiters) {
      const order = waiter.want;
      const count = Math.min(order.lacks, this.#held.count);
      if ((onlyAsked && !waiter.asked) || (this.#key !== undefined && count < order.lacks)) return;
      this.#handOut(count, order.runs);
      order.lacks -= count;
      if (order.lacks > 0) return;
      this.wake(waiter, { value: order.runs });
    }
  }

  protected override failed(failure: Failure | undefined): void {
    this.#closeLane();
    this.#refetchAt = this.#dropStale() + REFETCH_AFTER_MS;
    if (!failure) return;
    if (failure.kind === 'halted' || failure.retired) this.dropHeld();
    let available = this.#held.count + (failure.idsLeft ?? 0);
    for (const waiter of this.waiters) {
      if (!waiter.asked) break;
      if (waiter.want.lacks <= available) available -= waiter.want.lacks;
      else this.wake(waiter, { failure });
    }
    this.#serve(false);
  }

  protected override left(): void {
    this.#dropStale();
    this.#serve(false);
  }
}

function orderOf(count: number): Order {
  return { count, lacks: count, runs: [] };
}

function firstId(runs: Run[]): bigint {
  return (runs[0] as Run).first;
}

function isStale(batch: Batch, now: number): boolean {
  return now >= batch.end || (batch.wallEnd !== Infinity && Date.now() >= batch.wallEnd);
}
