// Calls to the server, and the admin token that goes with them.

const tokenName = "firn-admin-token";
const timeoutMs = 10_000;
const typingPauseMs = 150;

// session fires "refused" when the server wants another token.
export const session = new EventTarget();

export const hasToken = () => sessionStorage.getItem(tokenName) !== null;
export const setToken = (token) => sessionStorage.setItem(tokenName, token);
export const forgetToken = () => sessionStorage.removeItem(tokenName);

export const get = (path, query = {}) => call(`${path}?${new URLSearchParams(query)}`, {});
export const post = (path, body) => call(path, { method: "POST", body: JSON.stringify(body) }, { "Content-Type": "application/json" });

// call throws an Error whose code is the server's, or "offline". Paths are
// relative, so that the page also works under a proxy's prefix.
async function call(path, options, headers = {}) {
  const token = sessionStorage.getItem(tokenName);
  // A header is a string of bytes, and the server compares UTF-8.
  if (token !== null) headers.Authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}`;
  let response, body;
  try {
    response = await fetch(`v1/${path}`, { ...options, headers, signal: AbortSignal.timeout(timeoutMs) });
    body = await response.json();
  } catch {
    throw failure("offline", "The server does not answer. Check that firn serve is running and can be reached.");
  }
  if (response.status === 401 && token === sessionStorage.getItem(tokenName)) session.dispatchEvent(new Event("refused"));
  if (!response.ok) throw failure(body.code, body.detail);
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
export function latest(load, show, fail) {
  let calls = 0;
  return async () => {
    const mine = ++calls;
    await load().then((reply) => mine === calls && show(reply), (error) => mine === calls && fail(error));
  };
}
