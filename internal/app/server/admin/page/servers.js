// The table of every server of the space.

import { setAlarm, showListing } from "./alarms.js";
import * as api from "./api.js";
import { byId, cell, element, legendItem, note, setChildren, setText } from "./dom.js";
import { ago, count, duration, spans, whole } from "./format.js";
import { Pager } from "./pager.js";
import { inOwnWords } from "./wording.js";

const states = {
  ready: ["good", "Ready"],
  degraded: ["warn", "Degraded"],
  "not-ready": ["bad", "Not ready"],
  silent: ["bad", "Silent", "It has died, or cannot write to the store"],
  renewing: ["held", "Renewing", "An earlier release, or a program that uses the library"],
  gone: ["free", "Gone", "It never said that it stopped"],
  stopped: ["free", "Stopped"],
};
const maxNamed = 3;

const pager = new Pager(byId("server-pager"), showTable);
let servers = [];
let isStale = false;

export const refreshServers = api.latest(byId("server-list"), async (status) => ({ ...(await api.get("admin/servers")), status }), showServers, (error) => {
  if (error.code === "off") {
    setText(byId("server-remark"), "This node has only another system's table, which has no place for a sign of life. " +
      "So it cannot list other servers, and their dashboards do not list it.");
    return;
  }
  showListing(byId("server-error"), error.message);
  isStale = true;
  showTable();
});

function showServers({ status, ...list }) {
  servers = list.servers.map((server) => withNews(server, status));
  isStale = Boolean(list.stale);
  showListing(byId("server-error"), list.stale, list.listed_at);
  const keysOnly = status.stores.every(({ setting }) => setting.startsWith("segment"));
  setText(byId("server-remark"), keysOnly ? "This node has no --store, so it lists only the servers that have none either." : "");
  showTable();
  const raise = (state, tone, text) => {
    // A program that holds a worker may end without a word, and is no server.
    const found = servers.filter((s) => s.state === state && !s.own && (s.version || s.grpc));
    const names = found.slice(0, maxNamed).map((s) => s.holder).join(", ") + (found.length > maxNamed ? " and others" : "");
    setAlarm(`servers-${state}`, tone, found.length > 0 && `${count(found.length, "other server")} ${text}: ${names}. See Servers below.`);
  };
  raise("silent", "warn", "fell silent");
  raise("not-ready", "warn", "cannot issue snowflake IDs");
}

// This node's status is newer than any sign, and so may be worse. Lost writes are every server's trouble.
function withNews(server, { ready, reason, loss, segment }) {
  if (server.own && !ready) return { ...server, state: "not-ready", trouble: reason };
  const trouble = (loss && "the store has lost writes") || (server.own && segment?.stopped && "a key has stopped");
  return server.state === "ready" && trouble ? { ...server, state: "degraded", trouble } : server;
}

function showTable() {
  const tally = Map.groupBy(isStale ? [] : servers, (server) => server.state);
  setChildren(byId("server-legend"), Object.entries(states).filter(([state]) => tally.has(state))
    .map(([state, [tone, name]]) => legendItem(tone, name, whole(tally.get(state).length))));
  pager.show(servers.length);
  byId("server-table").hidden = servers.length === 0;
  setChildren(byId("server-rows"), servers.slice(pager.offset, pager.offset + pager.size).map(serverRow));
}

function serverRow(server) {
  const [tone, name, meaning] = states[server.state];
  const isRunning = ["ready", "degraded", "not-ready"].includes(server.state);
  const state = isStale ? `Was ${name.toLowerCase()}` : name;
  return element("tr", { class: isStale ? "free" : tone },
    cell("Server", holderOf(server), server.own ? element("span", { class: "badge kind" }, "This node") : "", note(server.http), note(server.grpc && `gRPC ${server.grpc}`)),
    cell("State", element("span", { class: "state" }, state), note(meaning ?? (server.trouble && inOwnWords(server.trouble)))),
    cell("Version", server.version ?? "unknown"),
    cell("Workers", spans(server.workers) || "–", note(server.only && `${server.only} IDs only`)),
    cell("Last sign of life", ago(server.seen_seconds_ago), note(isRunning && !isStale && `up ${duration((server.uptime_seconds ?? 0) + server.seen_seconds_ago)}`)));
}

// The address comes from the store, so only a web address becomes a link.
function holderOf({ holder, http, own }) {
  return !own && /^https?:\/\//.test(http) ? element("a", { href: `${http}/`, rel: "noreferrer" }, holder) : holder;
}
