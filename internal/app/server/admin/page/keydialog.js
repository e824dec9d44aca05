// The dialog in which keys are created and changed. Each change is described first, and then confirmed.

import * as api from "./api.js";
import { byId, setText } from "./dom.js";
import { digits, whole } from "./format.js";
import { sentence } from "./wording.js";

const highestID = 2n ** 63n - 1n;

const dialog = byId("key-dialog");
const submit = byId("dialog-submit");

let task = null; // what the dialog is open for
let reviewed = null; // the change that the question on show describes
let edits = 0; // so that a review of older input is dropped
let sending = false;

// openDialog shows one fieldset. The task's review returns the change that its fields ask for:
// a path and a body to post, a verb and a question to confirm it with, and what to say when it is done.
// A task without a review only shows its fields.
export function openDialog(newTask) {
  task = newTask;
  byId("key-form").reset();
  setText(byId("dialog-title"), task.title);
  setText(byId("dialog-advice"), task.advice);
  for (const fieldset of dialog.querySelectorAll("fieldset")) {
    fieldset.hidden = fieldset.id !== task.fields;
    fieldset.disabled = fieldset.hidden || !task.review;
  }
  submit.hidden = byId("key-retire").hidden = !task.review;
  setText(byId("dialog-cancel"), task.review ? "Cancel" : "Close");
  showSaving(false);
  task.prepare?.();
  showReview(null);
  dialog.showModal();
}

export function showReview(change, error = "") {
  edits++;
  reviewed = change;
  setText(byId("dialog-question"), change?.question ?? "");
  setText(byId("dialog-error"), error && sentence(error));
  setText(submit, change ? `Yes, ${change.verb} it` : "Review");
  // With the focus off the form, a held Enter key cannot confirm.
  if (change) byId("dialog-question").focus();
  if (change || error) submit.scrollIntoView({ block: "nearest" });
}

// readNumber returns a field's digits, or undefined if it is empty or switched off.
export function readNumber(id) {
  const input = byId(id);
  if (input.disabled || (!input.required && input.value.trim() === "")) return undefined;
  const number = digits(input.value);
  const name = input.labels[0].firstChild.textContent;
  if (number === null) throw new Error(`${name} must be a whole number, such as 5000.`);
  if (BigInt(number) > highestID) throw new Error(`${name} can be at most ${whole(highestID)}.`);
  return number;
}

async function review() {
  const mine = ++edits;
  try {
    const change = await task.review();
    if (mine === edits) showReview(change);
  } catch (error) {
    if (mine === edits) showReview(null, error.message);
  }
}

// A change that has been sent cannot be called back, so the dialog stays until its outcome is known.
function showSaving(saving) {
  sending = saving;
  dialog.setAttribute("closedby", saving ? "none" : "closerequest");
  submit.ariaDisabled = byId("dialog-cancel").ariaDisabled = saving;
  for (const fieldset of dialog.querySelectorAll("fieldset")) fieldset.inert = saving;
  if (saving) setText(submit, "Saving…");
}

async function send(change, sent) {
  showSaving(true);
  const error = await api.post(change.path, change.body).then(() => null, (failure) => failure);
  if (!error) sent.onDone(change.done);
  if (sent !== task) return; // signing in again has closed the dialog, and another is open
  showSaving(false);
  if (!error) return dialog.close();
  const doubt = ["offline", "unavailable"].includes(error.code) ? " The change may still have been made: look at the key before you try again." : "";
  showReview(null, sentence(error.message) + doubt);
}

byId("key-form").addEventListener("input", () => showReview(null));
byId("dialog-cancel").addEventListener("click", () => sending || dialog.close());
dialog.addEventListener("cancel", (event) => sending && event.preventDefault());

// The second half of a double click must not confirm.
submit.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());

byId("key-form").addEventListener("submit", (event) => {
  event.preventDefault();
  if (sending || !task.review) return;
  if (reviewed) send(reviewed, task);
  else review();
});
