// The dialog in which keys are created and changed. Each change is described first, and then confirmed.

import * as api from "./api.js";
import { byId, setText } from "./dom.js";
import { digits } from "./format.js";

const dialog = byId("key-dialog");
const submit = byId("dialog-submit");

let task = null; // what the dialog is open for
let reviewed = null; // the change that the question on show describes
let edits = 0; // so that a review of older input is dropped
let sending = false;

// openDialog shows one fieldset. The task's review returns the change that its fields ask for:
// a path and a body to post, a verb and a question to confirm it with, and what to say when it is done.
export function openDialog(newTask) {
  task = newTask;
  byId("key-form").reset();
  setText(byId("dialog-title"), task.title);
  setText(byId("dialog-advice"), task.advice);
  for (const fieldset of dialog.querySelectorAll("fieldset")) fieldset.hidden = fieldset.disabled = fieldset.id !== task.fields;
  task.prepare?.();
  showReview(null);
  dialog.showModal();
}

export function showReview(change, error = "") {
  edits++;
  reviewed = change;
  setText(byId("dialog-question"), change?.question ?? "");
  setText(byId("dialog-error"), error);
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
  if (number === null) throw new Error(`${input.labels[0].firstChild.textContent} must be a whole number, such as 5000.`);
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

async function send(change, { onDone }) {
  sending = true;
  try {
    await api.post(change.path, change.body);
    dialog.close();
    onDone(change.done);
  } catch (error) {
    showReview(null, error.message);
  } finally {
    sending = false;
  }
}

byId("key-form").addEventListener("input", () => showReview(null));
byId("dialog-cancel").addEventListener("click", () => dialog.close());

// The second half of a double click must not confirm.
submit.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());

byId("key-form").addEventListener("submit", (event) => {
  event.preventDefault();
  if (sending) return;
  if (reviewed) send(reviewed, task);
  else review();
});
