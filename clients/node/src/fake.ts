import type { Firn, IdLike, Key, Source } from './api.js';
import { closedFailure, ExhaustedError, InvalidError, toError } from './errors.js';
import { expand } from './held.js';
import { labelOf } from './labels.js';
import { reading } from './layout.js';
import type { Layout } from './messages.js';
import { checkCount, checkKeyName, MAX_ID, show, toId } from './values.js';

/** A key of a fake. */
export interface FakeKey {
  /** Its first ID. By default that is 1, or for a dated key the first of 1 January 2025. */
  start?: IdLike;
  /** The format of its labels, such as 'INV-{n:6}'. */
  format?: string;
  /** For a format with a date. The fake has no clock, so the date in its IDs never changes by itself. */
  period?: 'day' | 'month' | 'year';
  /** How many digits follow the date; 6 by default. */
  digits?: number;
}

export interface FakeOptions {
  /** Settings for keys, by name. Any other key counts from 1 and has no format. */
  keys?: Record<string, FakeKey>;
}

/** A client for tests. It needs no server, and gives the same IDs on every run. */
export interface Fake extends Firn {
  /** Makes `check` and every call for IDs fail with this error, until it is called with undefined. */
  readonly failWith: (error: Error | undefined) => void;
}

const LAYOUT: Layout = {
  epochMs: Date.UTC(2020, 0, 1),
  tickMs: 1,
  fields: [
    { name: 'time', bits: 41 },
    { name: 'region', bits: 5 },
    { name: 'worker', bits: 5 },
    { name: 'sequence', bits: 12 },
  ],
};
const ONE_MS = 1n << 22n;
const FIRST_SNOWFLAKE = BigInt(Date.UTC(2025, 0, 1) - LAYOUT.epochMs) * ONE_MS;
const FIRST_DATE = { year: '2025', month: '202501', day: '20250101' };

/** Makes a fake. Its snowflake IDs start at 2025-01-01T00:00:00Z, and each is a millisecond after the last. */
export function createFake(options: FakeOptions = {}): Fake {
  let failure: Error | undefined;
  let closed = false;
  const failIfTold = (): void => {
    if (closed) throw toError(closedFailure);
    if (failure) throw failure;
  };
  const keys = new Map(Object.entries(options.keys ?? {}).map(([name, key]) => [name, fakeKey(name, key, failIfTold)]));

  return {
    snowflake: {
      ...counting(FIRST_SNOWFLAKE, ONE_MS, failIfTold),
      ...reading(
        async () => LAYOUT,
        () => LAYOUT,
      ),
    },
    key(name) {
      const key = keys.get(name) ?? fakeKey(name, {}, failIfTold);
      keys.set(name, key);
      return key;
    },
    async check() {
      failIfTold();
      return { space: 'fake', ready: true };
    },
    dropHeld() {},
    close() {
      closed = true;
    },
    failWith(error) {
      failure = error;
    },
  };
}

function fakeKey(name: string, { start, format, period, digits = period ? 6 : 0 }: FakeKey, failIfTold: () => void): Key {
  if (period !== undefined && !(Object.hasOwn(FIRST_DATE, period) && Number.isInteger(digits) && digits >= 1 && digits <= 15)) {
    throw new InvalidError(`key ${show(name)} must have the period day, month or year, and 1 to 15 digits`);
  }
  const first = toId(start ?? (period ? FIRST_DATE[period] + '1'.padStart(digits, '0') : 1n));
  if (first === 0n) throw new InvalidError(`key ${show(name)} must start at 1 or above`);
  const labelSync = (id: IdLike): string => labelOf(toId(id), { format, period, digits });
  if (format) labelSync(first); // a wrong format fails where it is written
  return { name: checkKeyName(name), ...counting(first, 1n, failIfTold), label: async (id) => labelSync(id), labelSync };
}

function counting(start: bigint, stride: bigint, failIfTold: () => void): Source {
  let next = start;
  const takeSync = (count: number): bigint[] => {
    const first = next;
    const end = first + BigInt(checkCount(count)) * stride;
    failIfTold();
    if (end - stride > MAX_ID) throw new ExhaustedError('the IDs have reached 2^63');
    next = end;
    return expand([{ first, count, stride }]);
  };
  const nextSync = (): bigint => takeSync(1)[0] as bigint;
  return { next: async () => nextSync(), nextSync, take: async (count) => takeSync(count), takeSync };
}
