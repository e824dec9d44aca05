import { setTimeout as sleep } from 'node:timers/promises';
import type { Failure } from '../errors.js';
import type { Outcome, Reply, Request, Round } from '../messages.js';
import type { Settings } from '../settings.js';
import { Http, NoAnswer, type Response } from './http.js';
import { Turns } from './turns.js';
import { readProblem, readReply, routeOf } from './wire.js';

const FIRST_ATTEMPT_MS = 2000;
const FIRST_PAUSE_MS = 25;
const LONGEST_PAUSE_MS = 250;
const MAX_REQUESTS_AT_ONCE = 64;
const MAX_QUOTED_LENGTH = 400;

/** Why a server is of no use as it is set up, in the order in which they name the error if all servers are so. */
const UNFIT = ['unauthorized', 'mismatch', 'invalid'] as const;

/** A failure that another server may not have. */
type Miss = { miss: string; unfit?: (typeof UNFIT)[number] };
type Verdict = { reply: Reply } | { failure: Failure } | Miss;

/** Fails over between the servers of one ID space. */
export class Servers {
  readonly #settings: Settings;
  readonly #http: Http;
  readonly #turns = new Turns(MAX_REQUESTS_AT_ONCE);
  #current: number;
  #space: string | undefined;

  constructor(settings: Settings, firstServer: number) {
    this.#settings = settings;
    this.#http = new Http(settings);
    this.#current = firstServer;
    this.#space = settings.space;
  }

  /** Asks each server at most once, starting with the one that answered last. */
  async ask(round: Round): Promise<Outcome> {
    const startedAt = performance.now();
    if (round.retries > 0) await sleep(Math.min(FIRST_PAUSE_MS * 2 ** (round.retries - 1), LONGEST_PAUSE_MS));
    return this.#turns.take(() => this.#askEach(round, startedAt));
  }

  async #askEach({ request, retries, withinMs }: Round, startedAt: number): Promise<Outcome> {
    const { servers, timeoutMs } = this.#settings;
    const { method, path } = routeOf(request);
    const firstAttemptMs = Math.min(FIRST_ATTEMPT_MS, timeoutMs / (servers.length + 1));
    // With the cap a round reaches every server, however long the outage has been.
    const attemptMs = Math.min(firstAttemptMs * 2 ** retries, timeoutMs / servers.length);
    const first = this.#current;
    const misses: Miss[] = [];

    for (const offset of servers.keys()) {
      const server = (first + offset) % servers.length;
      const sentAt = performance.now();
      const leftMs = startedAt + withinMs - sentAt;
      if (leftMs <= 0) return { type: 'unanswered' };
      let verdict: Verdict;
      try {
        verdict = this.#judge(request, await this.#http.send(method, servers[server] + path, Math.min(attemptMs, leftMs)));
      } catch (error) {
        if (error instanceof NoAnswer && leftMs < attemptMs) return { type: 'unanswered' };
        verdict = { miss: describe(error as Error) };
      }
      if ('miss' in verdict) {
        misses.push({ ...verdict, miss: `${servers[server]}: ${verdict.miss}` });
        continue;
      }
      this.#current = server;
      if ('failure' in verdict) return { type: 'refused', failure: verdict.failure };
      return {
        type: 'answered',
        reply: verdict.reply,
        server,
        sentAfterMs: sentAt - startedAt,
        tookMs: performance.now() - sentAt,
      };
    }

    const message = misses.map(({ miss }) => miss).join('; ');
    const kind = misses.every(({ unfit }) => unfit) && UNFIT.find((reason) => misses.some(({ unfit }) => unfit === reason));
    return kind ? { type: 'refused', failure: { kind, message } } : { type: 'unanswered', trouble: message };
  }

  #judge(request: Request, response: Response): Verdict {
    const stranger = response.space === undefined ? undefined : this.#otherSpace(response.space);
    if (response.status !== 200) return stranger ?? this.#judgeError(request, response);
    return stranger ?? this.#judgeReply(request, readReply(request, response.body));
  }

  #judgeReply(request: Request, reply: Reply): Verdict {
    const stranger = this.#otherSpace(reply.space);
    if (stranger) return stranger;
    if (request.route === 'info' && request.needsLayout && !('layout' in reply && reply.layout)) {
      return { miss: 'it issues no snowflake IDs, so it has no layout', unfit: 'invalid' };
    }
    this.#space = reply.space;
    return { reply };
  }

  #judgeError(request: Request, { status, space, body }: Response): Verdict {
    if (status === 401) {
      return { miss: this.#settings.token ? 'the token is wrong' : 'it wants a token', unfit: 'unauthorized' };
    }
    if (status >= 300 && status < 400) return { miss: `status ${status}, a redirect, which is never followed` };
    const problem = readProblem(request, body);
    if (status === 403) return { miss: this.#quote(problem?.detail ?? 'status 403, forbidden'), unfit: 'unauthorized' };
    if (!problem) return { miss: `status ${status}, not from a Firn server` };
    const { code, retired, idsLeft } = problem;
    const message = this.#quote(problem.detail);
    if (code === 'no_route')
      return { miss: 'it has no such route, so it is older than this client or the path in its URL is wrong' };
    if (code === 'off') return { miss: message, unfit: 'invalid' };
    if (code === 'halted' || code === 'exhausted' || (status < 500 && (code === 'invalid' || code === 'unknown_key'))) {
      return this.#otherSpace(space ?? '') ?? { failure: { kind: code, message, retired, idsLeft } };
    }
    return { miss: `status ${status}: ${message}` };
  }

  #otherSpace(space: string): Miss | undefined {
    if (this.#space === undefined || this.#space.toLowerCase() === space.toLowerCase()) return undefined;
    return { miss: `it is of the ID space "${this.#quote(space)}", not "${this.#space}"`, unfit: 'mismatch' };
  }

  /** Makes a server's words fit for a message. */
  #quote(text: string): string {
    const { token } = this.#settings;
    return (token ? text.replaceAll(token, '[token]') : text).slice(0, MAX_QUOTED_LENGTH);
  }
}

/** A host with several addresses fails with an error for each, and no message of its own. */
function describe(error: Error): string {
  return error instanceof AggregateError ? error.errors.map(describe).join(', ') : error.message.trim();
}
