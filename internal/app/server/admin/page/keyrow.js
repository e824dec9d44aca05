// One row of a table of keys.

import { element, isReadOnly, note } from "./dom.js";
import { compact, count, keyName, whole } from "./format.js";
import { askToAdvance } from "./keyadvance.js";
import { fullnessTone, kinds, markText, percent, room } from "./keykind.js";
import { askToManage, showReadOnly } from "./keymanage.js";

const number = (label, ...content) => element("td", { class: "number", "data-label": label }, ...content);

// keyRow leaves out this node's use of the key unless withUse is set.
export function keyRow(key, withUse) {
  const { local } = key;
  const halted = key.halted || key.local_family?.halted > 0;
  const hasGrown = local?.step > key.step && !key.ordered && !room(key); // a key that can run out keeps its ranges small
  const markNote = key.highest_mark ? `had reached at least ${whole(key.highest_mark)}` : key.next_label;
  return element("tr", { class: halted ? "halted" : "" },
    nameCell(key),
    number("Mark", markText(key), note(markNote)),
    number("Step", key.ordered ? "–" : whole(key.step), hasGrown ? note(`grown to ${compact(local.step)}`) : ""),
    fullnessCell(key),
    ...(withUse ? useCells(key) : []),
    element("td", { class: "actions" }, ...actionsOf(key).map((action) =>
      element("button", { type: "button", "data-action": action, "aria-label": `${action} ${keyName(key.key)}` }, action))));
}

function actionsOf({ family, retired }) {
  if (isReadOnly()) return family ? ["Browse", "Settings"] : ["Settings"];
  if (family) return ["Browse", "Manage"];
  return retired ? ["Manage"] : ["Advance", "Manage"];
}

// onRowAction serves the buttons of a table's rows. Its handlers are keyAt, changed and browse.
export function onRowAction(rows, { keyAt, changed, browse }) {
  rows.addEventListener("click", ({ target }) => {
    const act = { Advance: askToAdvance, Manage: askToManage, Settings: showReadOnly, Browse: browse }[target.dataset.action];
    if (!act) return;
    const key = keyAt(target.closest("tr").sectionRowIndex);
    act(key, (message) => changed(message, key));
  });
}

function nameCell(key) {
  const badge = (tone, text) => element("span", { class: `badge ${tone}` }, text);
  const haltedKeys = key.local_family?.halted;
  return element("td", {},
    element("bdi", {}, keyName(key.key)),
    ...kinds(key).map((kind) => badge("kind", kind)),
    key.retired ? badge("warn", "Retired") : "",
    key.halted ? badge("bad", "Halted") : "",
    !key.next && !key.halted && !key.retired ? badge("bad", "All IDs reserved") : "",
    haltedKeys ? badge("bad", `${count(haltedKeys, "key")} halted`) : "");
}

function fullnessCell(key) {
  if (!room(key)) return element("td", { class: "unlimited muted" }, "–");
  const { fullness = 0, fullest } = key.family ? (key.local_family ?? {}) : key;
  const used = key.family && !fullest ? "" : `${fullest ? `${keyName(fullest)} ` : ""}${percent(fullness)} · `;
  return barCell("Used", `fullness ${fullnessTone(fullness)}`, fullness, used + room(key));
}

function useCells(key) {
  const { local, local_family: family } = key;
  const rate = number("IDs/s here", local || family ? compact((local ?? family).rate) : "–");
  const remark = (text) => element("td", { colspan: 2, class: "remark" }, note(text));
  if (key.retired && !key.family) return [rate, remark("Issues nothing")];
  if (key.family) return [rate, remark(`${count(family?.held ?? 0, "key")} in use on this node`)];
  if (key.ordered) return [rate, remark("Holds no IDs: each call waits for the store")];
  return [rate,
    rangeCell("Current range", local?.current_used, local?.current_size, "none on this node"),
    rangeCell("Prefetched range", 0, local?.prefetched, "not fetched yet")];
}

function rangeCell(label, used, size, whenAbsent) {
  return size ? barCell(label, "reserved", used / size, `${compact(used)} of ${compact(size)} used`) : barCell(label, "", 0, whenAbsent);
}

function barCell(label, style, share, text) {
  const fill = element("div");
  fill.style.width = `${100 * share}%`;
  return element("td", { "data-label": label }, element("div", { class: `bar ${style}` }, fill), note(text));
}
