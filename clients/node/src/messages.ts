// What the caller's thread and the network thread tell each other.
import type { MessagePort } from 'node:worker_threads';
import type { Failure } from './errors.js';
import type { Settings } from './settings.js';

/** The IDs first, first + stride and so on, count in all. */
export interface Run {
  first: bigint;
  count: number;
  stride: bigint;
}

export interface KeySettings {
  step?: number | undefined;
  period?: string | undefined;
  digits?: number | undefined;
  format?: string | undefined;
  ordered?: boolean | undefined;
}

export interface Layout {
  epochMs: number;
  tickMs: number;
  /** Highest first. The first is the time. */
  fields: { name: string; bits: number }[];
}

export interface RunsRequest {
  route: 'runs';
  /** Undefined for snowflake IDs. */
  key: string | undefined;
  count: number;
  minCount: number;
  previous: { end: bigint; space: string } | undefined;
}

export interface RunsReply {
  space: string;
  runs: Run[];
  count: number;
  /** The last ID plus 1. */
  end: bigint;
  freshForMs: number;
  settings: KeySettings;
}

export interface InfoRequest {
  route: 'info';
  key?: string;
  needsLayout?: boolean;
}

export interface InfoReply {
  space: string;
  ready: boolean;
  layout: Layout | undefined;
  settings: KeySettings;
}

export type Request = RunsRequest | InfoRequest;
export type Reply = RunsReply | InfoReply;

/** One pass over the servers. */
export interface Round {
  request: Request;
  /** How many rounds in a row have failed before it. */
  retries: number;
  /** After this long nobody waits for it. */
  withinMs: number;
}

export interface Answered<R = Reply> {
  type: 'answered';
  reply: R;
  /** The index of the server that answered. */
  server: number;
  /** From the start of the round until the request to that server was sent. */
  sentAfterMs: number;
  /** From then until the reply. */
  tookMs: number;
}

/** How a round ended. After 'unanswered' another may succeed; it has no trouble to tell if it was cut short. */
export type Outcome<R = Reply> = Answered<R> | { type: 'refused'; failure: Failure } | { type: 'unanswered'; trouble?: string };

export type ToWorker = { id: number; round: Round } | 'ping';
export type FromWorker = { id: number; outcome: Outcome } | 'pong' | 'ended';

export interface WorkerData {
  settings: Settings;
  firstServer: number;
  port: MessagePort;
  /** Counts the messages posted to the caller's thread, which can wait on it without its event loop. */
  posted: Int32Array;
}
