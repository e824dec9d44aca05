// The routes' queries and JSON. A reader throws unless all of a reply is valid.
import type { Failure } from '../errors.js';
import type { InfoReply, KeySettings, Layout, Reply, Request, Run, RunsReply, RunsRequest } from '../messages.js';
import { MAX_ID } from '../values.js';

type Members = Record<string, unknown>;

/** The body of an error. */
export interface Problem extends Pick<Failure, 'retired' | 'idsLeft'> {
  code: string;
  detail: string;
}

export function routeOf(request: Request): { method: string; path: string } {
  const query = new URLSearchParams(request.key === undefined ? {} : { key: request.key });
  if (request.route === 'info') {
    return { method: 'GET', path: request.key === undefined ? '/v1/info' : `/v1/info?${query}` };
  }
  query.set('count', String(request.count));
  query.set('min_count', String(request.minCount));
  if (request.previous) {
    query.set('previous_end', String(request.previous.end));
    query.set('previous_space', request.previous.space);
  }
  return { method: 'POST', path: `/v1/runs/${request.key === undefined ? 'snowflake' : 'segment'}?${query}` };
}

export function readReply(request: Request, body: string): Reply {
  const reply = object(parse(body), 'JSON');
  return request.route === 'info' ? readInfo(reply) : readRuns(request, reply);
}

/** Returns undefined for a body that no Firn server wrote, such as a proxy's page. */
export function readProblem(request: Request, body: string): Problem | undefined {
  const { code, detail, retired, ids_left: left }: Members = Object(parse(body));
  if (typeof code !== 'string') return undefined;
  const wanted = request.route === 'runs' ? request.minCount : 0;
  const idsLeft = typeof left === 'number' && Number.isInteger(left) && left > 0 && left < wanted ? left : 0;
  return { code, detail: typeof detail === 'string' ? detail : code, retired: retired === true, idsLeft };
}

function readRuns(request: RunsRequest, reply: Members): RunsReply {
  const runs = list(reply.runs, 'runs').map(readRun);
  let count = 0;
  let end = request.previous?.end ?? 1n;
  for (const run of runs) {
    demand(run.first >= end, 'its IDs do not rise');
    end = run.first + BigInt(run.count - 1) * run.stride + 1n;
    count += run.count;
  }
  demand(end - 1n <= MAX_ID, 'its IDs reach 2^63');
  demand(count >= request.minCount && count <= request.count, `it has ${count} IDs, not ${request.minCount} to ${request.count}`);
  const freshForMs = optional(reply.fresh_for_ms, (ms) => whole(ms, 'fresh_for_ms', 0)) ?? Infinity;
  return { space: text(reply.space, 'space'), runs, count, end, freshForMs, settings: readSettings(reply.settings) };
}

function readRun(value: unknown): Run {
  const run = object(value, 'run');
  return { first: decimal(run.first, 'first'), count: whole(run.count, 'count', 1), stride: decimal(run.stride, 'stride') };
}

function readInfo(reply: Members): InfoReply {
  return {
    space: text(reply.space, 'space'),
    ready: flag(reply.ready, 'ready'),
    layout: optional(reply.layout, readLayout),
    settings: readSettings(reply.settings),
  };
}

function readSettings(value: unknown): KeySettings {
  const settings = object(value ?? {}, 'settings');
  return {
    step: optional(settings.step, (step) => whole(step, 'step', 0)) || undefined, // an ordered key has none
    period: optional(settings.period, (period) => text(period, 'period')),
    digits: optional(settings.digits, (digits) => whole(digits, 'digits', 0, 19)),
    format: optional(settings.format, (format) => text(format, 'format')),
    ordered: optional(settings.ordered, (ordered) => flag(ordered, 'ordered')),
  };
}

export function readLayout(value: unknown): Layout {
  const layout = object(value, 'layout');
  const fields = list(layout.fields, 'fields').map((item) => {
    const field = object(item, 'field');
    return { name: text(field.name, 'name'), bits: whole(field.bits, 'bits', 1, 63) };
  });
  demand(
    fields[0]?.name === 'time' && fields.some((field) => field.name === 'sequence'),
    'its layout lacks the time or the sequence',
  );
  demand(fields.reduce((sum, field) => sum + field.bits, 0) <= 64, 'its layout has more than 64 bits');
  return { epochMs: whole(layout.epoch_ms, 'epoch_ms', 0), tickMs: whole(layout.tick_ms, 'tick_ms', 1), fields };
}

function parse(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    return undefined; // the parser's message quotes the body, which may echo the token
  }
}

function demand(holds: boolean, otherwise: string): asserts holds {
  if (!holds) throw new Error(`the reply is not valid: ${otherwise}`);
}

function optional<T>(value: unknown, read: (value: unknown) => T): T | undefined {
  return value === undefined ? undefined : read(value);
}

function object(value: unknown, name: string): Members {
  demand(typeof value === 'object' && value !== null && !Array.isArray(value), `bad ${name}`);
  return value as Members;
}

function list(value: unknown, name: string): unknown[] {
  demand(Array.isArray(value), `bad ${name}`);
  return value;
}

function text(value: unknown, name: string): string {
  demand(typeof value === 'string', `bad ${name}`);
  return value;
}

function flag(value: unknown, name: string): boolean {
  demand(typeof value === 'boolean', `bad ${name}`);
  return value;
}

function whole(value: unknown, name: string, least: number, most: number = Infinity): number {
  demand(typeof value === 'number' && Number.isInteger(value) && value >= least && value <= most, `bad ${name}`);
  return value;
}

function decimal(value: unknown, name: string): bigint {
  demand(typeof value === 'string' && /^[1-9]\d{0,18}$/.test(value) && BigInt(value) <= MAX_ID, `bad ${name}`);
  return BigInt(value);
}
