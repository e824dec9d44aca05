import { types } from 'node:util';
import type { Bounds, IdLike, Parts, Snowflake } from './api.js';
import { ExhaustedError, InvalidError } from './errors.js';
import type { Layout } from './messages.js';
import { show, toId } from './values.js';

/** Other systems' IDs may use all 64 bits. */
const MAX_DECODED = 2n ** 64n - 1n;

type Reading = Pick<Snowflake, 'decode' | 'decodeSync' | 'bounds' | 'boundsSync'>;

/** Returns the functions that read IDs in a layout. They check their arguments before they ask for it. */
export function reading(layout: () => Promise<Layout>, layoutSync: () => Layout): Reading {
  return {
    decode: async (id: IdLike) => decode(toId(id, MAX_DECODED), await layout()),
    decodeSync: (id: IdLike) => decode(toId(id, MAX_DECODED), layoutSync()),
    bounds: async (from, to) => bounds(toSpan(from, to), await layout()),
    boundsSync: (from, to) => bounds(toSpan(from, to), layoutSync()),
  };
}

function decode(id: bigint, layout: Layout): Parts {
  const { timeBits, timeShift } = timeField(layout);
  const tick = Number(BigInt.asUintN(timeBits, id >> BigInt(timeShift)));
  const parts: Parts = { time: new Date(layout.epochMs + tick * layout.tickMs), worker: 0, sequence: 0, fields: {} };
  let shift = timeShift;
  for (const { name, bits } of layout.fields.slice(1)) {
    shift -= bits;
    const value = Number(BigInt.asUintN(bits, id >> BigInt(shift)));
    parts.fields[name] = value;
    if (name === 'sequence') parts.sequence = value;
    else parts.worker = parts.worker * 2 ** bits + value;
  }
  return parts;
}

function bounds([fromMs, toMs]: [number, number], layout: Layout): Bounds {
  const { timeBits, timeShift } = timeField(layout);
  const lastTick = 2 ** Math.min(timeBits, 63 - timeShift) - 1;
  const tickAt = (ms: number): number => Math.floor((ms - layout.epochMs) / layout.tickMs);
  if (tickAt(toMs) < 0) throw new InvalidError(`the span ends before the layout's epoch, ${show(new Date(layout.epochMs))}`);
  if (tickAt(fromMs) > lastTick) throw new ExhaustedError("the span starts after the layout's end");
  const firstOf = (tick: number): bigint => BigInt(tick) << BigInt(timeShift);
  return { lowest: firstOf(Math.max(tickAt(fromMs), 0)), highest: firstOf(Math.min(tickAt(toMs), lastTick) + 1) - 1n };
}

function timeField({ fields }: Layout): { timeBits: number; timeShift: number } {
  const [timeBits = 0, ...below] = fields.map((field) => field.bits);
  return { timeBits, timeShift: below.reduce((sum, bits) => sum + bits, 0) };
}

function toSpan(from: Date | number, to: Date | number): [number, number] {
  const span: [number, number] = [toUnixMs(from), toUnixMs(to)];
  if (span[1] < span[0]) throw new InvalidError(`the span ends (${show(to)}) before it starts (${show(from)})`);
  return span;
}

function toUnixMs(time: Date | number): number {
  const ms = types.isDate(time) ? time.getTime() : time;
  if (!Number.isFinite(ms)) throw new InvalidError(`a time must be a Date or a number of Unix milliseconds, not ${show(time)}`);
  return ms;
}
