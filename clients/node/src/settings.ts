import { X509Certificate } from 'node:crypto';
import type { Options } from './api.js';
import { InvalidError } from './errors.js';
import { show, splitList } from './values.js';

/** Options that have been checked, with their defaults filled in. */
export interface Settings {
  /** URLs with no slash at the end. */
  servers: string[];
  token: string | undefined;
  space: string | undefined;
  ca: string | undefined;
  timeoutMs: number;
  maxAgeMs: number;
}

const MAX_SERVERS = 64;
const DEFAULT_PORT = 6707;
const HOUR_MS = 3_600_000;

export function toSettings(options: Options): Settings {
  if (typeof options !== 'object' || options === null || Array.isArray(options)) {
    throw new InvalidError("the options must be an object, such as { servers: 'http://localhost:6707' }");
  }
  const ca = toCertificates(options.ca);
  const settings: Settings = {
    servers: toServers(options.servers, ca === undefined ? 'http' : 'https'),
    token: toWord('token', options.token),
    space: toWord('space', options.space)?.toLowerCase(),
    ca,
    timeoutMs: toDuration('timeoutMs', options.timeoutMs ?? 15_000, 1),
    maxAgeMs: toDuration('maxAgeMs', options.maxAgeMs ?? 1000, 0),
  };
  const unknown = Object.keys(options).find((name) => !Object.hasOwn(settings, name));
  if (unknown !== undefined) {
    throw new InvalidError(`there is no option ${show(unknown)}; the options are ${Object.keys(settings).join(', ')}`);
  }
  return settings;
}

function toServers(servers: Options['servers'], defaultScheme: string): string[] {
  const addresses = [servers].flat().flatMap((item) => splitList(String(item ?? '')));
  if (addresses.length < 1 || addresses.length > MAX_SERVERS) {
    throw new InvalidError(
      `servers must name 1 to ${MAX_SERVERS} servers, such as http://localhost:6707; it names ${addresses.length}`,
    );
  }
  // Before any message quotes an address: a password with a comma in it is spread over two of them.
  if (addresses.some((address) => /[@?#]/.test(address))) {
    throw new InvalidError(
      "a server's URL cannot have a user, a password, a query or a fragment; give a token as the option token",
    );
  }
  return addresses.map((address) => toServer(address, defaultScheme));
}

function toServer(address: string, defaultScheme: string): string {
  const withPort = /^(\[.*\]|[^:/]+)\/?$/.exec(address)?.[1]?.concat(`:${DEFAULT_PORT}`) ?? address;
  const text = address.includes('://') ? address : `${defaultScheme}://${withPort}`;
  if (!/^https?:\/\/(?!https?:?\/)/i.test(text) || /["']/.test(text) || !URL.canParse(text)) {
    throw new InvalidError(`server ${show(address)} must be http://HOST:PORT, https://HOST:PORT or HOST:PORT`);
  }
  return new URL(text).href.replace(/\/+$/, '');
}

/** Returns a token or a space without the white space, or the BOM, that a file leaves around it. */
function toWord(option: string, value: string | undefined): string | undefined {
  const text = value ?? '';
  if (typeof text !== 'string' || !/^[ -~]{0,4096}$/.test(text.trim())) {
    throw new InvalidError(`${option} must be a string with one line of up to 4096 printable ASCII characters`);
  }
  return text.trim() || undefined;
}

function toCertificates(ca: Options['ca']): string | undefined {
  if (!ca) return undefined;
  try {
    const pem = [ca]
      .flat()
      .map((file) => Buffer.from(file).toString().trim())
      .join('\n');
    new X509Certificate(pem); // Node's TLS would pass over a text without one, and then trust nothing
    return pem;
  } catch {
    throw new InvalidError("ca must be the content of a PEM file with certificates, such as readFileSync('ca.pem')");
  }
}

function toDuration(option: string, ms: number, least: number): number {
  if (typeof ms !== 'number' || !(ms >= least && ms <= HOUR_MS)) {
    throw new InvalidError(`${option} must be a number from ${least} to ${HOUR_MS}, not ${show(ms)}`);
  }
  return ms;
}
