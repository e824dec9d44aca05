export type { Bounds, Firn, Health, IdLike, Key, Options, Parts, Snowflake, Source } from './api.js';
export { connect, createClient } from './client.js';
export {
  ClosedError,
  ExhaustedError,
  FirnError,
  HaltedError,
  InvalidError,
  MismatchError,
  UnauthorizedError,
  UnavailableError,
  UnknownKeyError,
} from './errors.js';
export { createFake, type Fake, type FakeKey, type FakeOptions } from './fake.js';
export { PublicIds } from './public-ids.js';
