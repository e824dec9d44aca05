import http from 'node:http';
import https from 'node:https';
import type { Settings } from '../settings.js';

export interface Response {
  status: number;
  /** The header Firn-Space. */
  space: string | undefined;
  body: string;
}

const MAX_BODY_BYTES = 1 << 20;
/** Below the server's two minutes. */
const MAX_IDLE_MS = 60_000;

export class NoAnswer extends Error {}

/** Sends requests over connections that it keeps alive. Its own agents take no proxy from the environment. */
export class Http {
  readonly #plain = new http.Agent({ keepAlive: true, timeout: MAX_IDLE_MS });
  readonly #secure: https.Agent;
  readonly #headers: http.OutgoingHttpHeaders;

  constructor({ ca, token }: Settings) {
    this.#secure = new https.Agent({ keepAlive: true, timeout: MAX_IDLE_MS, ca });
    this.#headers = token === undefined ? {} : { authorization: `Bearer ${token}` };
  }

  /** Returns the whole response, or throws NoAnswer if it has not come within the limit. */
  send(method: string, url: string, limitMs: number): Promise<Response> {
    const [transport, agent] = url.startsWith('https:') ? [https, this.#secure] : [http, this.#plain];
    return new Promise((resolve, reject) => {
      let request: http.ClientRequest | undefined;
      let failed = false;
      const fail = (error: Error): void => {
        failed = true;
        clearTimeout(timer);
        request?.destroy();
        reject(error);
      };
      const timer = setTimeout(() => fail(new NoAnswer(`no answer within ${Math.round(limitMs)} ms`)), limitMs);

      const read = (response: http.IncomingMessage): void => {
        const chunks: Buffer[] = [];
        let bytes = 0;
        response.on('error', () => fail(new Error('the reply was cut off')));
        response.on('data', (chunk: Buffer) => {
          bytes += chunk.length;
          if (bytes > MAX_BODY_BYTES) fail(new Error('the reply is over 1 MiB'));
          else chunks.push(chunk);
        });
        response.on('end', () => {
          clearTimeout(timer);
          const space = response.headers['firn-space']?.toString();
          resolve({ status: response.statusCode ?? 0, space, body: Buffer.concat(chunks).toString() });
        });
      };

      const start = (): void => {
        let answered = false;
        request = transport.request(url, { method, agent, headers: this.#headers }, (response) => {
          answered = true;
          read(response);
        });
        request.on('error', (error: NodeJS.ErrnoException) => {
          const closedWhileIdle = request?.reusedSocket && !answered && (error.code === 'ECONNRESET' || error.code === 'EPIPE');
          if (closedWhileIdle && !failed) start();
          else fail(error);
        });
        request.end();
      };
      start();
    });
  }
}
