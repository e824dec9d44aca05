// Calls to the server, and the admin token that goes with them.

import { remembered } from "./storage.js";
import { inOwnWords } from "./wording.js";

const adminToken = remembered("sessionStorage", "firn-admin-token");
const timeoutMs = 10_000;
const overdueMs = 3000; // a server waits two seconds for its store
const typingPauseMs = 150;

// session fires "refused" when the server wants another token, and "back" when it answers again after a cut.
export const session = new EventTarget();

let isCut = false;

export const hasToken = () => adminToken.get() !== null;
export const setToken = adminToken.set;
export const forgetToken = () => adminToken.set(null);

export const get = (path, query = {}) => call(`${path}?${new URLSearchParams(query)}`, {});
export const post = (path, body) => call(path, { method: "POST", body: JSON.stringify(body) }, { "Content-Type": "application/json" });

// call throws an Error whose code is the server's, or "offline". Paths are
// relative, so that the page also works under a proxy's prefix.
async function call(path, options, headers = {}) {
  const token = adminToken.get();
  // A header is a string of bytes, and the server compares UTF-8.
  if (token !== null) headers.Authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}`;
  let response, body;
  try {
    response = await fetch(`v1/${path}`, { ...options, headers, signal: AbortSignal.timeout(timeoutMs) });
    body = await (response.ok ? response.json() : response.json().catch(() => null));
  } catch {
    isCut = true;
    throw failure("offline", "The server does not answer. Check that firn serve is running and can be reached.");
  }
  if (response.status === 401 && token === adminToken.get()) session.dispatchEvent(new Event("refused"));
  if (!response.ok && !body?.code) isCut = true;
  else if (isCut && response.ok && path.startsWith("admin/status")) {
    isCut = false;
    session.dispatchEvent(new Event("back"));
  }
  if (!response.ok) throw failure(body?.code ?? "offline", inOwnWords(body?.detail ?? `Something in front of the server replied with status ${response.status}.`));
  return body;
}

const failure = (code, message) => Object.assign(new Error(message), { code });

// afterTyping returns a function that runs act once its calls pause, since act may reach the store.
export function afterTyping(act) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(act, typingPauseMs);
  };
}

// latest returns a function that loads and shows, and drops a reply that a later call has overtaken.
// The node is marked as stale while a reply is overdue.
export function latest(node, load, show, fail) {
  let calls = 0;
  let overdue = 0;
  return async (...args) => {
    const mine = ++calls;
    overdue ||= setTimeout(() => node.classList.add("overdue"), overdueMs);
    const finish = (act) => (outcome) => {
      if (mine !== calls) return;
      clearTimeout(overdue);
      overdue = 0;
      node.classList.remove("overdue");
      act(outcome);
    };
    await load(...args).then(finish(show), finish(fail));
  };
}
