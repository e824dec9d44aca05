// The banners at the top of the page, which any panel may raise.

import { byId, element, setChildren, setText } from "./dom.js";
import { inOwnWords, sentence } from "./wording.js";

const raised = new Map();

// setAlarm shows the text under a name, or takes that banner down if there is no text.
export function setAlarm(name, tone, text) {
  if (text) raised.set(name, { tone, text });
  else raised.delete(name);
  const weight = ({ tone }) => tone.includes("grave") + tone.includes("bad");
  const graveFirst = [...raised.values()].sort((a, b) => weight(b) - weight(a));
  setChildren(byId("alarms"), graveFirst.map((alarm) => element("p", { class: `notice ${alarm.tone}` }, alarm.text)));
}

export const isRaised = (name) => raised.has(name);

// showListing says in a panel why its list is old or missing, and greys the list. With no cause it undoes that.
export function showListing(notice, cause, listedAt) {
  if (listedAt) notice.dataset.listedAt = listedAt;
  const at = notice.dataset.listedAt;
  setText(notice, cause ? `${at ? `This list is from ${at.slice(11, 19)} UTC.` : "There is no list yet."} The cause: ${sentence(inOwnWords(cause))}` : "");
  notice.parentElement.classList.toggle("stale", Boolean(cause));
}
