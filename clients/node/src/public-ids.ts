import { createCipheriv, createDecipheriv, createHash } from 'node:crypto';
import { types } from 'node:util';
import type { IdLike } from './api.js';
import { InvalidError } from './errors.js';
import { MAX_ID, splitList, toId } from './values.js';

const ALPHABET = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
const DIGITS = 22;
const KEY_BYTES = 32;
const MAX_KEYS = 16;

/** AES on single blocks. Without chaining or padding it keeps no state, so one object serves every call. */
interface BlockCipher {
  update(block: Uint8Array): Uint8Array;
}

/**
 * Turns IDs into texts such as `ord_0QxGcEOZZ81eaeAfEXVJDx`, which hide their time and number, and back.
 * They are no access control.
 */
export class PublicIds {
  readonly #prefix: string;
  readonly #pattern: RegExp;
  /** The second half of every block, by which decoding knows a typo, a guess or another type's ID. */
  readonly #tag: bigint;
  readonly #cipher: BlockCipher;
  readonly #deciphers: BlockCipher[];

  /**
   * @param prefix 1 to 32 ASCII letters, digits and inner underscores, such as 'ord'.
   * @param keys 1 to 16 secret keys, each 32 bytes or 64 hex digits. The first encodes, and all are tried in
   *   decoding. A string may list several, with commas or spaces.
   */
  constructor(prefix: string, keys: string | Uint8Array | readonly (string | Uint8Array)[]) {
    // The message leaves the prefix out, since with the arguments swapped it would be a key.
    if (typeof prefix !== 'string' || !/^(?!_)\w{1,32}(?<!_)$/.test(prefix)) {
      throw new InvalidError(
        "the prefix must be 1 to 32 ASCII letters, digits and inner underscores, such as 'ord' with no last _",
      );
    }
    const secrets = toSecrets(keys);
    this.#prefix = `${prefix}_`;
    this.#pattern = new RegExp(`^${prefix}_[0-9A-Za-z]{${DIGITS}}$`);
    this.#tag = createHash('sha256').update(prefix).digest().readBigUInt64BE();
    this.#cipher = createCipheriv('aes-256-ecb', secrets[0] as Uint8Array, null).setAutoPadding(false);
    this.#deciphers = secrets.map((secret) => createDecipheriv('aes-256-ecb', secret, null).setAutoPadding(false));
  }

  /** Returns the public form of an ID from 0 to 2^63 - 1. */
  encode(id: IdLike): string {
    let number = transform(this.#cipher, (toId(id) << 64n) | this.#tag);
    let digits = '';
    for (; digits.length < DIGITS; number /= 62n) digits = ALPHABET.charAt(Number(number % 62n)) + digits;
    return this.#prefix + digits;
  }

  /** Returns the ID of a text that `encode` gave, and throws an InvalidError for any other. */
  decode(text: string): bigint {
    if (typeof text !== 'string' || !this.#pattern.test(text)) {
      throw new InvalidError(`a public ID must be ${this.#prefix} and ${DIGITS} letters or digits`);
    }
    let number = 0n;
    for (const digit of text.slice(-DIGITS)) number = number * 62n + BigInt(ALPHABET.indexOf(digit));
    if (number >> 128n === 0n) {
      for (const decipher of this.#deciphers) {
        const block = transform(decipher, number);
        if (BigInt.asUintN(64, block) === this.#tag && block >> 64n <= MAX_ID) return block >> 64n;
      }
    }
    throw new InvalidError(`${text} is not a public ID that these keys made`);
  }
}

function transform(cipher: BlockCipher, number: bigint): bigint {
  const block = Buffer.alloc(16);
  block.writeBigUInt64BE(number >> 64n, 0);
  block.writeBigUInt64BE(BigInt.asUintN(64, number), 8);
  block.set(cipher.update(block));
  return (block.readBigUInt64BE(0) << 64n) | block.readBigUInt64BE(8);
}

function toSecrets(keys: string | Uint8Array | readonly (string | Uint8Array)[]): Uint8Array[] {
  const listed = [keys ?? []].flat().flatMap<string | Uint8Array>((key) => (typeof key === 'string' ? splitList(key) : [key]));
  if (listed.length < 1 || listed.length > MAX_KEYS) {
    throw new InvalidError(`public IDs need 1 to ${MAX_KEYS} keys, not ${listed.length}`);
  }
  return listed.map((key, index) => {
    if (typeof key === 'string' && /^[0-9a-f]{64}$/i.test(key)) return Buffer.from(key, 'hex');
    if (types.isUint8Array(key) && key.length === KEY_BYTES) return key;
    throw new InvalidError(`public-ID key ${index + 1} must be ${KEY_BYTES} bytes, or a string of 64 hex digits`);
  });
}
