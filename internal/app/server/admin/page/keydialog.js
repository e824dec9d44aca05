// The dialog that creates or advances a key. Neither can be undone, so each is confirmed.

import { isRaised } from "./alarms.js";
import * as api from "./api.js";
import { byId, setText } from "./dom.js";
import { digits, whole } from "./format.js";
import { recoveryAdvice } from "./health.js";

// The server warns from the same mark, but only once the change is made.
const nearlyRounded = 2n ** 53n - 1_000_000_000_000n;

const dialog = byId("key-dialog");
const submit = byId("dialog-submit");

let task = null; // what the dialog is open for
let reviewed = null; // the change that the question on show describes
let sending = false;

export function askToCreate(onDone) {
  open({
    title: "Create a key",
    advice: "To take over from another counter, start above its highest ID. The step is the fewest IDs that a server reserves at a time.",
    fields: "create-fields",
    onDone,
    review() {
      const body = { key: byId("new-key").value.trim(), start: readNumber("new-start"), step: readNumber("new-step") };
      return {
        path: "admin/keys", body, verb: "Create",
        question: `Create “${body.key}” with the first ID ${whole(body.start)} and a step of ${whole(body.step)}? A key can never be deleted.${roundingWarning(body.start)}`,
        done: `Created “${body.key}”. Take its IDs from /v1/segment/${encodeURIComponent(body.key)}`,
      };
    },
  });
}

export function askToAdvance(key, onDone) {
  const afterLoss = key.halted || isRaised("loss");
  open({
    title: `Advance “${key.key}”`,
    advice: afterLoss
      ? `The store has lost writes, and an advance is no safe cure: servers and clients may hold IDs above any that you can see. ${recoveryAdvice}`
      : `The mark is ${whole(key.mark)}. Servers first use up the ranges that they already hold.`,
    fields: "advance-fields",
    onDone,
    review() {
      const body = { key: key.key, to: readNumber("new-mark") };
      return {
        path: "admin/keys/advance", body, verb: "Advance",
        question: `Advance “${key.key}” from ${whole(key.mark)} to ${whole(body.to)}? A mark can never go back.` +
          (afterLoss ? " IDs will repeat if any server or client was ever granted one at or above it." : "") + roundingWarning(body.to),
        done: `Advanced “${key.key}” to ${whole(body.to)}.`,
      };
    },
  });
}

function roundingWarning(mark) {
  if (BigInt(mark) <= nearlyRounded) return "";
  return " JavaScript rounds numbers above 2^53, so ioredis and node-redis would give one value for several of its IDs, unless they are set to return strings.";
}

function readNumber(id) {
  const input = byId(id);
  const number = digits(input.value);
  if (number === null) throw new Error(`${input.labels[0].textContent} must be a whole number, such as 5000.`);
  return number;
}

function open(newTask) {
  task = newTask;
  byId("key-form").reset();
  setText(byId("dialog-title"), task.title);
  setText(byId("dialog-advice"), task.advice);
  for (const fieldset of dialog.querySelectorAll("fieldset")) fieldset.hidden = fieldset.disabled = fieldset.id !== task.fields;
  showReview(null);
  dialog.showModal();
}

function showReview(change, error = "") {
  reviewed = change;
  setText(byId("dialog-question"), change?.question ?? "");
  setText(byId("dialog-error"), error);
  setText(submit, change ? `Yes, ${change.verb.toLowerCase()} it` : "Review");
  // With the focus off the form, a held Enter key cannot confirm.
  if (change) byId("dialog-question").focus();
}

byId("key-form").addEventListener("input", () => showReview(null));
byId("dialog-cancel").addEventListener("click", () => dialog.close());

// Nor can the second half of a double click.
submit.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());

byId("key-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (sending) return;
  const change = reviewed;
  try {
    if (!change) return showReview(task.review());
    sending = true;
    await api.post(change.path, change.body);
    dialog.close();
    task.onDone(change.done);
  } catch (error) {
    showReview(null, error.message);
  } finally {
    sending = false;
  }
});
