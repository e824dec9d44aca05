/** The settings of a client. */
export interface Options {
  /** 1 to 64 servers of one ID space, in the order to try them. A string may list several, with commas or spaces. */
  servers: string | URL | readonly (string | URL)[];
  /** The servers' token, if they have one. */
  token?: string | undefined;
  /** The ID space to insist on. By default it is that of the first server that answers. */
  space?: string | undefined;
  /** The certificates to trust in place of Node's own, as the content of one PEM file or several. */
  ca?: string | Uint8Array | readonly (string | Uint8Array)[] | undefined;
  /** How long a call may wait, with all its retries: 1 ms to an hour, and 15 s by default. */
  timeoutMs?: number | undefined;
  /** How old a snowflake ID may be: 0 to an hour, and 1 s by default. With 0, every call asks a server. */
  maxAgeMs?: number | undefined;
}

/** An ID as a bigint, as decimal text, or as a number below 2^53. */
export type IdLike = bigint | string | number;

/** Gives each ID once. Its functions need no `this`, so they can be passed as callbacks. */
export interface Source {
  /** Returns an ID from memory, or else waits for a server until the timeout. */
  readonly next: () => Promise<bigint>;
  /** Returns an ID from memory, or else blocks the thread until a server answers or the timeout. */
  readonly nextSync: () => bigint;
  /** Returns 0 to 10,000,000 IDs, and waits as `next` does. */
  readonly take: (count: number) => Promise<bigint[]>;
  /** Returns 0 to 10,000,000 IDs, and blocks as `nextSync` does. */
  readonly takeSync: (count: number) => bigint[];
}

/** What a snowflake ID is made of. */
export interface Parts {
  /** The start of the ID's tick. */
  time: Date;
  /** All the fields that name the node, as one number. */
  worker: number;
  sequence: number;
  /** Every field of the layout but the time, by name. */
  fields: Record<string, number>;
}

/** The ends of a range of IDs. Both belong to it, as in SQL's BETWEEN. */
export interface Bounds {
  lowest: bigint;
  highest: bigint;
}

/** IDs that sort by time. Decoding and bounds ask a server for its layout once. */
export interface Snowflake extends Source {
  /** Splits an ID in the servers' layout. */
  readonly decode: (id: IdLike) => Promise<Parts>;
  readonly decodeSync: (id: IdLike) => Parts;
  /** Returns the lowest and highest ID of a time span. Each end is a Date or Unix milliseconds, and is included. */
  readonly bounds: (from: Date | number, to: Date | number) => Promise<Bounds>;
  readonly boundsSync: (from: Date | number, to: Date | number) => Bounds;
}

/** The IDs of one segment key. */
export interface Key extends Source {
  readonly name: string;
  /** Returns an ID's text in the key's format. It asks a server only if the key has given no ID or label yet. */
  readonly label: (id: IdLike) => Promise<string>;
  readonly labelSync: (id: IdLike) => string;
}

/** What a server says of itself. */
export interface Health {
  space: string;
  /** False while the server drains or cannot issue snowflake IDs. */
  ready: boolean;
}

/** A client, or the fake that stands in for one. */
export interface Firn {
  readonly snowflake: Snowflake;
  /** Returns the key of this name. That is cheap, and sends nothing. */
  readonly key: (name: string) => Key;
  /** Asks a server how it is, which uses no ID. It fails as a call for an ID would. */
  readonly check: () => Promise<Health>;
  /** Forgets all IDs that are held or on their way. Call it before a snapshot of the process. */
  readonly dropHeld: () => void;
  /** Ends the client. Calls that wait, and later ones, fail with a ClosedError. */
  readonly close: () => void;
}
