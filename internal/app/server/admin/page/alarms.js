// The banners at the top of the page, which any panel may raise.

import { byId, element, setChildren } from "./dom.js";

const raised = new Map();

// setAlarm shows the text under a name, or takes that banner down if there is no text.
export function setAlarm(name, tone, text) {
  if (text) raised.set(name, { tone, text });
  else raised.delete(name);
  const graveFirst = [...raised.values()].sort((a, b) => b.tone.includes("grave") - a.tone.includes("grave"));
  setChildren(byId("alarms"), graveFirst.map((alarm) => element("p", { class: `notice ${alarm.tone}` }, alarm.text)));
}

export const isRaised = (name) => raised.has(name);

const failing = new Set();

// showStoreTrouble gives the cause in the panel, and one banner for all panels.
export function showStoreTrouble(notice, cause, listedAt) {
  const age = listedAt ? `This list is from ${listedAt.slice(11, 19)} UTC.` : "There is no list yet.";
  notice.textContent = cause ? `${age} ${cause}` : "";
  if (cause) failing.add(notice);
  else failing.delete(notice);
  // A store that is refused fails every listing too, though it answers.
  setAlarm("store", "warn", failing.size > 0 && !isRaised("refusal") &&
    "The store is not answering. This node issues only what it has already reserved. Check the store and the network; Firn reconnects by itself.");
}
