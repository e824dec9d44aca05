// Checks of the arguments that callers pass.
import { inspect } from 'node:util';
import type { IdLike } from './api.js';
import { InvalidError } from './errors.js';

export const MAX_ID = 2n ** 63n - 1n;
export const MAX_COUNT = 10_000_000;
const MAX_KEY_BYTES = 255;

/** Returns a short form of any value, for a message. */
export function show(value: unknown): string {
  return inspect(value, { depth: -1, maxStringLength: 80, breakLength: Infinity });
}

export function checkCount(count: number): number {
  if (!Number.isInteger(count) || count < 0 || count > MAX_COUNT) {
    throw new InvalidError(`count must be a whole number from 0 to ${MAX_COUNT}, not ${show(count)}`);
  }
  return count;
}

export function checkKeyName(name: string): string {
  // A lone surrogate (Cs) would be sent as U+FFFD, and so name another key.
  if (typeof name !== 'string' || name === '' || Buffer.byteLength(name) > MAX_KEY_BYTES || /[\p{Cc}\p{Cs}]/u.test(name)) {
    throw new InvalidError(`key ${show(name)} must be 1 to ${MAX_KEY_BYTES} bytes of UTF-8 without control characters`);
  }
  return name;
}

export function toId(value: IdLike, highest: bigint = MAX_ID): bigint {
  if (typeof value === 'number' && value > Number.MAX_SAFE_INTEGER) {
    throw new InvalidError(`the number ${value} has lost its last digits; keep an ID as a bigint or a string`);
  }
  const isWhole = typeof value === 'string' ? /^\s*\d{1,20}\s*$/.test(value) : typeof value === 'bigint' || Number.isInteger(value);
  const id = isWhole ? BigInt(value) : -1n;
  if (id < 0n || id > highest) {
    throw new InvalidError(`an ID must be a whole number from 0 to ${highest}, not ${show(value)}`);
  }
  return id;
}

/** Returns the items of a list that was typed with commas, spaces or line breaks. */
export function splitList(text: string): string[] {
  return text.split(/[\s,]+/).filter((item) => item !== '');
}
