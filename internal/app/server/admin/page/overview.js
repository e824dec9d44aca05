// The tiles and the rate at the top of the page.

import { setAlarm } from "./alarms.js";
import { addSample } from "./chart.js";
import { byId, setText } from "./dom.js";
import { count, date, duration, quoted, whole } from "./format.js";
import { showHealth } from "./health.js";
import { showRecovery } from "./recovery.js";
import { showStores } from "./stores.js";
import { inOwnWords } from "./wording.js";

const shortRunwaySeconds = 3;
const endsSoonSeconds = 365 * 86400;

function showTile(id, tone, figure, note) {
  const tile = byId(id);
  tile.className = `card tile ${tone}`;
  setText(tile.querySelector("strong"), figure);
  setText(tile.querySelector("p"), note);
}

export function showStatus(status) {
  const { snowflake } = status;
  byId("dashboard").classList.remove("offline");
  byId("read-only").hidden = !status.read_only;
  byId("key-create").hidden = Boolean(status.read_only);
  const space = status.space && `space ${status.space}${status.mirror ? ", mirrored" : ""}`;
  setText(byId("identity"), [space, `namespace ${status.namespace}`, location.host, status.version].filter(Boolean).join(" · "));
  showHealth(status);
  showRecovery(status);
  showStores(status);
  showStoppedKeys(status.segment);

  const [tone, word, note] = stateOf(status);
  showTile("state", tone, word, note);
  const news = [status.loss && "Lost writes", tone !== "good" && word !== "Lost writes" && word];
  document.title = [...news, "Firn", location.host].filter(Boolean).join(" · ");
  setAlarm("offline", "bad", "");
  setAlarm("state", "bad", !status.ready && `Not ready: ${inOwnWords(status.reason)}.` +
    (status.refusal ? "" : " Unless it is shutting down, the node resumes by itself once that is put right."));
  setAlarm("lost", "warn", snowflake?.leases_lost > 0 &&
    `This node has lost ${count(snowflake.leases_lost, "worker lease")} since it started. Its log says whether the store was rolled back.`);

  showRunway(status);
  showLead(snowflake);
  showLayout(status);
  addSample(status);
}

// stateOf gives the worst that is true. A node can pass /readyz while some of its callers get errors.
function stateOf(status) {
  const { snowflake, segment, stores, mirror } = status;
  const degraded = (tone, note) => [tone, "Degraded", note];
  if (!status.ready) return ["bad", "Not ready", "Send callers to another node"];
  if (status.loss) return ["bad", "Lost writes", "IDs may repeat until the store is recovered"];
  if (status.refusal) return degraded("bad", "It refuses its store");
  if (segment?.stopped) return degraded("bad", `${stoppedName(segment.stopped[0])} gives no IDs`);
  if (stores.some((store) => store.state === "failing")) return degraded("warn", "A store is not answering");
  if (status.sign_error) return degraded("warn", "It cannot write its sign of life");
  if (status.half_mirror || mirror?.in_sync === false) return degraded("warn", "The mirror does not cover its IDs");
  if (snowflake?.clock_alarm) return degraded("warn", "Its clock has jumped");
  if (stores.some((store) => store.state === "unknown")) return ["", "Checking", "The store has yet to answer"];
  return ["good", "Ready", `Up ${duration(status.uptime_seconds)}, ${snowflake ? `holds ${count(snowflake.workers.length, "worker")}` : "segment IDs only"}`];
}

export function showOffline(error) {
  byId("dashboard").classList.add("offline");
  document.title = `No answer · Firn · ${location.host}`;
  showTile("state", "bad", "No answer", "All that is grey is the last that was seen");
  showTile("runway", "", "–", "Unknown until the server answers");
  setText(byId("rate"), "–");
  setAlarm("offline", "bad grave", `${error.message} This page keeps trying.`);
}

const stoppedName = ({ key, family }) => (family ? `A key of family ${quoted(key)}` : `Key ${quoted(key)}`);

// Halted keys have a banner of their own, which covers those that this node has not used too.
function showStoppedKeys({ stopped = [], stopped_count: total = 0 } = {}) {
  const more = total > stopped.length ? ` In all, ${whole(total)} keys have stopped.` : "";
  const show = (cause, text) => {
    const names = stopped.filter((key) => key.cause === cause).map(({ key, family }) => (family ? `new keys of ${quoted(key)}` : quoted(key)));
    setAlarm(cause, "bad", names.length > 0 && `${text(names.join(", "))}${more}`);
  };
  show("dry", (names) => `Callers of ${names} get errors: this node has no IDs in hand, and cannot reserve more.`);
  show("exhausted", (names) => `Callers of ${names} get errors: no IDs are left. Raise the max under Manage, or move to a key with more room.`);
}

function showRunway({ ready, snowflake, segment }) {
  if (segment?.stopped) return showTile("runway", "bad", "0 s", `${stoppedName(segment.stopped[0])} has stopped`);
  if (snowflake?.runway_seconds === 0 && !ready) return showTile("runway", "bad", "0 s", "Snowflake IDs have stopped");
  const limits = [];
  if (snowflake) limits.push({ name: "Snowflake IDs", seconds: snowflake.runway_seconds });
  if (segment?.first_dry) limits.push({ name: `Key ${quoted(segment.first_dry.key)}`, seconds: segment.first_dry.runway_seconds });
  const always = segment?.needs_store ? "Ordered keys and a family's new keys always need it" : "";
  if (limits.length === 0) return showTile("runway", "", "–", always || "No key is being used on this node");
  const [first] = limits.sort((a, b) => a.seconds - b.seconds);
  const note = `${first.name} would stop first${always && `. ${always}`}`;
  showTile("runway", first.seconds < shortRunwaySeconds ? "warn" : "", first.seconds === 0 ? "0 s" : duration(first.seconds), note);
}

function showLead(snowflake) {
  if (!snowflake) return showTile("lead", "", "–", "Segment IDs use no clock");
  const lead = duration(snowflake.clock_lead_seconds);
  if (snowflake.clock_alarm) showTile("lead", "bad", lead, "The clock jumped, and nothing confirms it yet. Check this host's time service");
  else if (snowflake.clock_lead_seconds >= 1) showTile("lead", "warn", lead, "The clock went back. IDs stay unique while it catches up");
  else showTile("lead", "", lead, `IDs against the wall clock, ${count(snowflake.clock_steps, "jump")} seen`);
}

function showLayout({ snowflake, layout, time }) {
  if (!snowflake) return showTile("layout", "", "–", "Segment IDs have no layout");
  const left = (layout.end_unix_ms - Date.parse(time)) / 1000;
  const when = `${left > 0 ? duration(left) : "No time"} left`;
  const soon = left < endsSoonSeconds;
  showTile("layout", soon ? "warn" : "", date(layout.end_unix_ms), `${when} in layout ${layout.name.replaceAll(",", ", ")}${soon ? ". Plan the move to a new one" : ""}`);
}
