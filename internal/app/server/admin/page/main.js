// Starts the panels, keeps them fresh, and handles signing in and the theme.

import * as api from "./api.js";
import { startDecoder } from "./decoder.js";
import { byId, setText } from "./dom.js";
import { refreshKeys } from "./keys.js";
import { showOffline, showStatus } from "./overview.js";
import { refreshServers } from "./servers.js";
import { startSpan } from "./span.js";
import { remembered } from "./storage.js";
import { refreshWorkers } from "./workers.js";

const refreshMs = 1000;
const hiddenRefreshMs = 15_000; // enough to keep the tab's title true
const statusOverdueMs = 2500;

let status = null;
let statusAt = 0;
let isAdmitted = false; // the server has taken the present token

const signingIn = () => !byId("sign-in").hidden;

async function refreshStatus() {
  statusAt = performance.now();
  const overdue = setTimeout(() => showTrouble(new Error("The server does not answer in time.")), statusOverdueMs);
  try {
    status = await api.get("admin/status");
  } catch (error) {
    if (error.code !== "no_token" && error.code !== "wrong_token") showTrouble(error);
    return;
  } finally {
    clearTimeout(overdue);
  }
  isAdmitted = true;
  byId("sign-in").hidden = true;
  byId("dashboard").hidden = false;
  byId("sign-out").hidden = !api.hasToken();
  showStatus(status);
  startDecoder(status);
  startSpan(status);
}

// Until the server has taken a token, the page shows nothing that an earlier one saw.
function showTrouble(error) {
  if (signingIn()) return setText(byId("sign-in-error"), error.message);
  byId("dashboard").hidden = false;
  showOffline(error);
}

const panels = [refreshKeys, refreshServers, refreshWorkers];

// Each panel has its own loop, so that a slow store does not hold up the overview.
async function keepFresh(refresh, isDue) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, refreshMs));
    if (!signingIn() && isDue()) await refresh(status).catch(reportError);
  }
}

// The browser cannot scroll to a panel that is hidden, and the panels above it grow as they fill.
async function open() {
  await refreshStatus();
  if (!isAdmitted) return;
  const showTarget = () => document.querySelector(":target")?.scrollIntoView();
  showTarget();
  await Promise.all(panels.map((refresh) => refresh(status).catch(reportError)));
  showTarget();
}

// Panels rest while the tab is hidden, so what they show is old when it comes back.
document.addEventListener("visibilitychange", () => {
  for (const list of document.querySelectorAll(".listing")) list.classList.add("overdue");
});

api.session.addEventListener("refused", () => {
  const cause = isAdmitted ? "The server no longer takes your token. Enter another." : "That is not this server's admin token. The token for taking IDs does not work here.";
  if (api.hasToken()) setText(byId("sign-in-error"), cause);
  isAdmitted = false;
  api.forgetToken();
  byId("key-dialog").close();
  byId("dashboard").hidden = byId("sign-out").hidden = byId("read-only").hidden = true;
  setText(byId("identity"), "");
  document.title = "Sign in · Firn";
  if (signingIn()) return;
  byId("sign-in").hidden = false;
  byId("token").focus();
});

byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  api.setToken(byId("token").value.trim());
  event.target.reset();
  setText(byId("sign-in-error"), "");
  open();
});

byId("sign-out").addEventListener("click", () => {
  api.forgetToken();
  location.reload();
});

const theme = remembered("localStorage", "firn-theme");

function showTheme() {
  document.documentElement.dataset.theme = theme.get() ?? "auto";
  setText(byId("theme"), `Theme: ${document.documentElement.dataset.theme}`);
}

byId("theme").addEventListener("click", () => {
  theme.set({ auto: "dark", dark: "light" }[document.documentElement.dataset.theme] ?? "auto");
  showTheme();
});

showTheme();
open();
keepFresh(refreshStatus, () => !document.hidden || performance.now() - statusAt > hiddenRefreshMs);
for (const refresh of panels) keepFresh(refresh, () => isAdmitted && !document.hidden);
