// One key's settings: showing them, changing those that may change, retiring and reviving.

import * as api from "./api.js";
import { byId, setChildren, setText } from "./dom.js";
import { quoted, whole } from "./format.js";
import { openDialog, readNumber, showReview } from "./keydialog.js";
import { facts, idText, kinds, percent, room } from "./keykind.js";
import { sentence } from "./wording.js";

let managed = null;

export function askToManage(key, onDone) {
  managed = key;
  openDialog({
    title: `Manage ${quoted(key.key)}`,
    advice: key.family ? "A change applies to the keys that the family creates from now on." : "Servers follow a change within seconds.",
    fields: "manage-fields",
    onDone,
    prepare() {
      showSettings(key);
      showLabel();
    },
    review: () => reviewSettings(key),
  });
}

// showReadOnly is the same dialog for a token that can change nothing.
export function showReadOnly(key) {
  openDialog({ title: `Settings of ${quoted(key.key)}`, advice: "Your token is read-only.", fields: "manage-fields", prepare: () => showSettings(key) });
}

function showSettings(key) {
  setChildren(byId("key-facts"), facts(
    ["Kind", [...kinds(key), key.retired && "Retired"].filter(Boolean).join(", ") || "Plain"],
    ["Family", key.created_by],
    ["Time zone", key.zone],
    [key.family ? "First ID of a new key" : "Next ID to be reserved", key.next ? idText(key, key.next) : "none"],
    ["Its label", key.next_label],
    ["Room", room(key)],
    ["Used", room(key) && !key.family && percent(key.fullness ?? 0)],
  ));
  offer("set-step", !key.ordered, key.step);
  offer("set-max", key.max || key.period || key.ordered, key.max); // a plain key cannot gain one
  offer("set-format", true, key.format);
  setText(byId("set-preview"), "");
  setText(byId("key-retire"), key.retired ? "Revive…" : "Retire…");
}

function offer(id, changeable, value = "") {
  const input = byId(id);
  input.value = value;
  input.parentElement.hidden = input.disabled = !changeable;
}

// reviewSettings sends only what was edited, so it undoes no other operator's change.
function reviewSettings(key) {
  const body = { key: key.key };
  const changes = [];
  const compare = (name, old, value, show) => {
    if (value === undefined || value === old) return;
    body[name] = value;
    changes.push(`its ${name} from ${show(old)} to ${show(value)}`);
  };
  const max = readNumber("set-max");
  if (Number(max) === 0) throw new Error("Max must be 1 or more.");
  compare("step", String(key.step), readNumber("set-step"), whole);
  compare("max", key.max ?? "0", max ?? "0", (id) => (id === "0" ? "none" : idText(key, id)));
  compare("format", key.format ?? "", byId("set-format").value.trim(), (format) => (format ? `“${format}”` : "none"));
  if (changes.length === 0) throw new Error("Nothing has been changed.");
  return { path: "admin/keys/set", body, verb: "change", question: `For ${quoted(key.key)}, change ${changes.join(", and ")}?`, done: `Changed ${quoted(key.key)}.` };
}

function retirement({ key, family }) {
  const effect = family ? "It will create no more keys. Those that it has created go on." : "Within seconds every server will refuse it. It keeps its mark.";
  return { path: "admin/keys/retire", body: { key }, verb: "retire", question: `Retire ${quoted(key)}? ${effect} You can revive it later.`, done: `Retired ${quoted(key)}.` };
}

function revival({ key, family }) {
  const effect = family ? "It will create keys again." : "It goes on above all of its earlier IDs.";
  return { path: "admin/keys/revive", body: { key }, verb: "revive", question: `Revive ${quoted(key)}? ${effect}`, done: `Revived ${quoted(key)}.` };
}

// The server labels the key's next ID as if a new key began there, in the format that is being typed.
const showLabel = api.latest(byId("set-preview"), async () => {
  const { next, period, digits, zone } = managed;
  const format = byId("set-format").value.trim();
  if (!next || !format || format === managed.format) return "";
  const { next_label: label } = await api.post("admin/keys/preview", { start: next, period, digits, zone, format });
  return `The next label would be ${label}`;
}, (text) => setText(byId("set-preview"), text), (error) => setText(byId("set-preview"), sentence(error.message)));

byId("set-format").addEventListener("input", api.afterTyping(showLabel));
byId("key-retire").addEventListener("click", () => showReview(managed.retired ? revival(managed) : retirement(managed)));
