import type { Run } from './messages.js';

/** What is left of one reply. Its times are by the monotonic clock, but for `wallEnd`. */
export interface Batch {
  runs: Run[];
  count: number;
  halfLife: number;
  end: number;
  wallEnd: number;
}

/** The IDs that a stream holds, in the order in which they came. */
export class Held {
  #batches: Batch[] = [];
  count = 0;

  get oldest(): Batch | undefined {
    return this.#batches[0];
  }

  add(batch: Batch): void {
    this.#batches.push(batch);
    this.count += batch.count;
  }

  drop(unwanted: (batch: Batch) => boolean): void {
    if (!this.#batches.some(unwanted)) return;
    this.#batches = this.#batches.filter((batch) => !unwanted(batch));
    this.count = this.#batches.reduce((sum, batch) => sum + batch.count, 0);
  }

  /** Removes the first `count` IDs, which must be held, and appends them to `taken`. */
  take(count: number, taken: Run[] = []): Run[] {
    this.count -= count;
    for (let lacking = count; lacking > 0; ) {
      const batch = this.#batches[0] as Batch;
      const run = batch.runs[0] as Run;
      const part = Math.min(lacking, run.count);
      taken.push({ first: run.first, count: part, stride: run.stride });
      run.first += BigInt(part) * run.stride;
      run.count -= part;
      batch.count -= part;
      lacking -= part;
      if (run.count === 0) batch.runs.shift();
      if (batch.count === 0) this.#batches.shift();
    }
    return taken;
  }
}

/** Returns every ID of the runs. */
export function expand(runs: Run[]): bigint[] {
  const ids = new Array<bigint>(runs.reduce((sum, run) => sum + run.count, 0));
  let filled = 0;
  for (const { first, count, stride } of runs) {
    for (let id = first, end = filled + count; filled < end; id += stride) ids[filled++] = id;
  }
  return ids;
}
