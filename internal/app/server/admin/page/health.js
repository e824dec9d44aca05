// The banners about the ID space: lost writes, a refused store, and the mirror.

import { setAlarm } from "./alarms.js";
import { count, dateTime } from "./format.js";
import { inOwnWords } from "./wording.js";

// It names no mark: other nodes and clients may hold IDs above any that this node knows of.
export const recoveryAdvice = "Run “firn store recover --by N” with this node's store, where N is above the number of IDs " +
  "that any key can have reserved since the last write that survived.";

export function showHealth({ loss, refusal, mirror, half_mirror }) {
  setAlarm("loss", "bad grave", loss &&
    `The store has lost writes, so IDs may have been repeated. ${recoveryAdvice} The steps are below. ` +
    `Found at ${dateTime(loss.found_at)} UTC: ${loss.sign}.`);
  setAlarm("refusal", "bad grave", refusal &&
    `This node refuses its store, and stops when it has issued what it holds. The cause: ${inOwnWords(refusal)}.`);
  setAlarm("half-mirror", "warn", half_mirror &&
    "The space is mirrored, but this node writes to only one of its stores, so the mirror does not cover its IDs. Restart it with both --store and --mirror.");
  setAlarm("out-of-sync", "warn", mirror && !mirror.in_sync &&
    "The mirror is out of sync. This node repairs it by itself; until then, do not restore, replace or drop either store." +
    (mirror.error ? ` The last attempt failed: ${mirror.error}.` : ""));
  setAlarm("mirror-losses", "warn", mirror?.stores.filter((store) => store.losses > 0).map(describeLosses).join(" "));
}

const describeLosses = ({ name, losses }) =>
  `Store ${name} has lost or missed writes ${count(losses, "time")} since this node started. The other store had them.`;
