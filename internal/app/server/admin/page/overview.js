// The tiles and the rate at the top of the page.

import { setAlarm } from "./alarms.js";
import { addSample } from "./chart.js";
import { byId, setText } from "./dom.js";
import { count, date, duration } from "./format.js";
import { showHealth } from "./health.js";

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
  document.title = `${status.loss ? "Lost writes · " : ""}${status.ready ? "" : "Not ready · "}Firn · ${location.host}`;
  const space = status.space && `space ${status.space}${status.mirror ? ", mirrored" : ""}`;
  setText(byId("identity"), [space, `namespace ${status.namespace}`, location.host, status.version].filter(Boolean).join(" · "));
  showHealth(status);

  const holding = snowflake ? `holds ${count(snowflake.workers.length, "worker")}` : "segment IDs only";
  if (status.ready) showTile("state", "good", "Ready", `Up ${duration(status.uptime_seconds)}, ${holding}`);
  else showTile("state", "bad", "Not ready", "Send callers to another node");
  setAlarm("state", "bad", !status.ready && `Not ready: ${status.reason}.` +
    (status.refusal ? "" : " Unless it is shutting down, the node resumes by itself once that is put right."));
  setAlarm("lost", "warn", snowflake?.leases_lost > 0 &&
    `This node has lost ${count(snowflake.leases_lost, "worker lease")} since it started. Its log says whether the store was rolled back.`);

  showRunway(status);
  showLead(snowflake);
  showLayout(status);
  addSample(status);
}

export function showOffline(error) {
  byId("dashboard").classList.add("offline");
  document.title = `No answer · Firn · ${location.host}`;
  showTile("state", "bad", "No answer", "The other figures are the last ones seen");
  setAlarm("state", "bad", `${error.message} This page keeps trying.`);
}

function showRunway({ snowflake, segment }) {
  const limits = [];
  if (snowflake) limits.push({ name: "Snowflake IDs", seconds: snowflake.runway_seconds });
  if (segment?.first_dry) limits.push({ name: `Key “${segment.first_dry.key}”`, seconds: segment.first_dry.runway_seconds });
  const always = segment?.needs_store ? "Ordered keys and a family's new keys always need it" : "";
  if (limits.length === 0) return showTile("runway", "", "–", always || "No key is being used on this node");
  const [first] = limits.sort((a, b) => a.seconds - b.seconds);
  const note = `${first.name} would stop first${always && `. ${always}`}`;
  showTile("runway", first.seconds < shortRunwaySeconds ? "warn" : "", duration(first.seconds), note);
}

function showLead(snowflake) {
  if (!snowflake) return showTile("lead", "", "–", "Segment IDs use no clock");
  const lead = duration(snowflake.clock_lead_seconds);
  if (snowflake.clock_alarm) showTile("lead", "bad", lead, "The clock jumped, and nothing confirms it yet. Check this host's time service");
  else if (snowflake.clock_lead_seconds >= 1) showTile("lead", "warn", lead, "The clock went back. IDs stay unique while it catches up");
  else showTile("lead", "", lead, `IDs against the wall clock, ${count(snowflake.clock_steps, "jump")} seen`);
}

function showLayout({ layout, time }) {
  const left = (layout.end_unix_ms - Date.parse(time)) / 1000;
  const when = `${left > 0 ? duration(left) : "No time"} left`;
  const soon = left < endsSoonSeconds;
  showTile("layout", soon ? "warn" : "", date(layout.end_unix_ms), `${when} in layout ${layout.name.replaceAll(",", ", ")}${soon ? ". Plan the move to a new one" : ""}`);
}
