import type { IdLike, Key } from './api.js';
import { Inquiry } from './inquiry.js';
import { labelOf } from './labels.js';
import type { Link } from './link.js';
import type { InfoReply, KeySettings } from './messages.js';
import { Stream } from './stream.js';
import { checkKeyName, toId } from './values.js';

const MAX_KEYS = 10_000;
/** Keys are dropped this many at a time, so that finding the longest idle costs little for each. */
const DROPPED_AT_ONCE = 100;

interface Entry {
  readonly key: Key;
  readonly stream: Stream;
  /** How many keys had been admitted at its last use, which orders keys by idleness with no clock. */
  usedAt: number;
  listed: boolean;
}

/** A client's keys. A name has one stream at a time, whichever handles the program has kept. */
export class Keys {
  readonly #link: Link;
  readonly #entries = new Map<string, Entry>();
  #admitted = 0;
  #trimAt = MAX_KEYS;

  constructor(link: Link) {
    this.#link = link;
  }

  get(name: string): Key {
    return (this.#entries.get(name) ?? this.#create(checkKeyName(name))).key;
  }

  dropHeld(): void {
    for (const { stream } of this.#entries.values()) stream.dropHeld();
  }

  #create(name: string): Entry {
    let entry: Entry;
    const stream = (): Stream => {
      if (!entry.listed) entry = this.#entries.get(name) ?? this.#admit(entry);
      entry.usedAt = this.#admitted;
      return entry.stream;
    };
    const key: Key = {
      name,
      next: () => stream().next(),
      nextSync: () => stream().nextSync(),
      take: (count) => stream().take(count),
      takeSync: (count) => stream().takeSync(count),
      ...labelling(this.#link, name, stream),
    };
    entry = { key, stream: new Stream(this.#link, name), usedAt: 0, listed: false };
    return this.#admit(entry);
  }

  #admit(entry: Entry): Entry {
    if (this.#entries.size >= this.#trimAt) this.#trim();
    // A reply may have reached the stream while it was not listed, and so out of the reach of dropHeld.
    entry.stream.dropHeld();
    entry.usedAt = ++this.#admitted;
    entry.listed = true;
    this.#entries.set(entry.key.name, entry);
    return entry;
  }

  #trim(): void {
    const idle = [...this.#entries.values()].filter(({ stream }) => !stream.hasWaiters).sort((a, b) => a.usedAt - b.usedAt);
    for (const entry of idle.slice(0, this.#entries.size - MAX_KEYS + DROPPED_AT_ONCE)) {
      entry.stream.dropHeld();
      entry.listed = false;
      this.#entries.delete(entry.key.name);
    }
    this.#trimAt = this.#entries.size + DROPPED_AT_ONCE;
  }
}

function labelling(link: Link, key: string, stream: () => Stream): Pick<Key, 'label' | 'labelSync'> {
  let inquiry: Inquiry | undefined;
  const inquire = (): Inquiry => (inquiry ??= new Inquiry(link, { key }));
  const remember = ({ settings }: InfoReply): KeySettings => {
    if (settings.format) stream().settings ??= settings; // without one, ask again: the key may be given one
    return settings;
  };
  return {
    label: async (id: IdLike) => labelOf(toId(id), stream().settings ?? remember(await inquire().ask())),
    labelSync: (id: IdLike) => labelOf(toId(id), stream().settings ?? remember(inquire().askSync())),
  };
}
