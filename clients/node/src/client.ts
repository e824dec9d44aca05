import type { Firn, Options } from './api.js';
import { Inquiry } from './inquiry.js';
import { Keys } from './keys.js';
import { reading } from './layout.js';
import { Link } from './link.js';
import type { InfoReply, Layout } from './messages.js';
import { toSettings } from './settings.js';
import { Stream } from './stream.js';

/** Makes a client, and checks that a server answers and accepts the token. */
export async function connect(options: Options): Promise<Firn> {
  const firn = createClient(options);
  try {
    await firn.check();
  } catch (error) {
    firn.close();
    throw error;
  }
  return firn;
}

/** Makes a client at once, for code that cannot await. It sends nothing until its first call. */
export function createClient(options: Options): Firn {
  return clientOn(new Link(toSettings(options)));
}

/** @internal Tests and the benchmark bring their own link. */
export function clientOn(link: Link): Firn {
  const stream = new Stream(link);
  const keys = new Keys(link);
  const health = new Inquiry(link, {});
  const layoutInquiry = new Inquiry(link, { needsLayout: true });
  let layout: Layout | undefined;

  const learnLayout = (info: InfoReply): Layout => {
    layout = info.layout;
    return layout as Layout; // the inquiry passes over servers that have none
  };
  const dropAll = (): void => {
    stream.dropHeld();
    keys.dropHeld();
  };
  return {
    snowflake: {
      next: () => stream.next(),
      nextSync: () => stream.nextSync(),
      take: (count) => stream.take(count),
      takeSync: (count) => stream.takeSync(count),
      ...reading(
        async () => layout ?? learnLayout(await layoutInquiry.ask()),
        () => layout ?? learnLayout(layoutInquiry.askSync()),
      ),
    },
    key: (name) => keys.get(name),
    async check() {
      const info = await health.ask();
      layout ??= info.layout;
      return { space: info.space, ready: info.ready };
    },
    dropHeld() {
      dropAll();
      link.reset();
    },
    close() {
      dropAll();
      link.close();
    },
  };
}
