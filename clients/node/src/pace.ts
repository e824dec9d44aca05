import { MAX_COUNT } from './values.js';

/** A request asks for at most this many times the IDs used since the last, which keeps waste in proportion to use. */
const MAX_GROWTH = 4;
/** Fetching ahead starts while the IDs held still last for this many round trips. */
const ROUND_TRIPS_AHEAD = 4;

/** Works out from a stream's rate of use how many IDs to ask for, and when. */
export class Pace {
  /** The IDs handed out since the last request. */
  used = 0;
  readonly #horizonMs: number;
  readonly #firstCount: number;
  #askedAt: number | undefined;
  #idsPerMs = 0;

  constructor(horizonMs: number, firstCount: number) {
    this.#horizonMs = horizonMs;
    this.#firstCount = firstCount;
  }

  /** Returns the count for a request that is made now, and starts measuring anew. */
  nextCount(now: number, least: number): number {
    const { used } = this;
    const askedAt = this.#askedAt;
    this.used = 0;
    this.#askedAt = now;
    if (askedAt === undefined) return this.#firstCount;
    this.#idsPerMs = used / Math.max(now - askedAt, 0.001);
    return Math.max(least, Math.ceil(Math.min(this.#idsPerMs * this.#horizonMs, MAX_GROWTH * used, MAX_COUNT)));
  }

  /** Returns how few IDs may be held before more are fetched, given the newest batch and how long it took. */
  lowWater(batchCount: number, tookMs: number): number {
    const aheadMs = Math.min(ROUND_TRIPS_AHEAD * tookMs, this.#horizonMs / 2);
    return Math.floor(Math.max(batchCount / 2, Math.min(this.#idsPerMs * aheadMs, 2 * batchCount)));
  }
}
