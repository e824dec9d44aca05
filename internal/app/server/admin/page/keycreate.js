// Creating a key of any kind. The server checks the settings as they are typed, and gives the first ID.

import * as api from "./api.js";
import { byId, element, setChildren, setText } from "./dom.js";
import { quoted, whole } from "./format.js";
import { openDialog, readNumber } from "./keydialog.js";
import { facts, idText, kinds, room } from "./keykind.js";
import { sentence } from "./wording.js";

const sampleFormats = { "": "INV-{n:6}", day: "ORD-{yyyy}{mm}{dd}-{n}", month: "ORD-{yyyy}{mm}-{n}", year: "ORD-{yyyy}-{n}" };

export function askToCreate(onDone) {
  openDialog({
    title: "Create a key",
    advice: "Only the name is needed. To take over from another counter, start above its highest ID.",
    fields: "create-fields",
    onDone,
    prepare() {
      showPreview(null, "");
      fitFields();
      preview();
    },
    review,
  });
}

// fitFields switches off what the chosen kind has no use for.
function fitFields() {
  const period = byId("new-period").value;
  byId("new-digits").disabled = byId("new-zone").disabled = !period;
  byId("new-step").disabled = byId("new-ordered").checked;
  byId("new-format").placeholder = `none, or such as ${sampleFormats[period]}`;
  byId("new-start").placeholder = period ? "automatic" : "1";
}

function readDefinition() {
  const text = (id) => (!byId(id).disabled && byId(id).value.trim()) || undefined;
  const digits = readNumber("new-digits");
  return {
    key: text("new-key"), start: readNumber("new-start"), step: readNumber("new-step"), max: readNumber("new-max"),
    period: text("new-period"), digits: digits && Number(digits), zone: text("new-zone"), format: text("new-format"),
    ordered: byId("new-ordered").checked, family: byId("new-family").checked,
  };
}

const preview = api.latest(
  byId("preview"),
  async () => api.post("admin/keys/preview", readDefinition()),
  (key) => showPreview(key, ""),
  (error) => showPreview(null, sentence(error.message)),
);

function showPreview(key, error) {
  setText(byId("preview-error"), error);
  setChildren(byId("preview"), key ? facts(
    [key.family ? "First ID of each key" : "First ID", idText(key, key.next)],
    ["Its label", key.next_label],
    ["Room", room(key)],
  ) : []);
}

async function review() {
  const body = readDefinition();
  const key = await api.post("admin/keys/preview", body);
  const kind = kinds(key).length > 0 ? ` (${kinds(key).join(", ").toLowerCase()})` : "";
  const step = key.ordered ? "" : ` and a step of ${whole(key.step)}`;
  const warning = key.warning ? ` ${key.warning[0].toUpperCase()}${key.warning.slice(1)}.` : "";
  return {
    path: "admin/keys", body, verb: "create",
    question: `Create ${quoted(key.key)}${kind} with the first ID ${idText(key, key.next)}${step}? A key can never be deleted, nor change its kind.${warning}`,
    done: `Created ${quoted(key.key)}. Take its IDs from /v1/segment/${encodeURIComponent(key.key)}${key.family ? "NAME, with any NAME." : ""}`,
  };
}

byId("create-fields").addEventListener("input", fitFields);
byId("create-fields").addEventListener("input", api.afterTyping(preview));

api.session.addEventListener("back", () => byId("create-fields").checkVisibility() && preview());

byId("zones").append(...Intl.supportedValuesOf("timeZone").map((zone) => element("option", { value: zone })));
