// Starts the panels, keeps them fresh, and handles signing in and the theme.

import * as api from "./api.js";
import { byId, setText } from "./dom.js";
import { startDecoder } from "./decoder.js";
import { refreshKeys } from "./keys.js";
import { showOffline, showStatus } from "./overview.js";
import { refreshWorkers } from "./workers.js";

const refreshMs = 1000;

let status = null;

const signingIn = () => !byId("sign-in").hidden;

async function refreshStatus() {
  try {
    status = await api.get("admin/status");
  } catch (error) {
    if (error.code === "no_token" || error.code === "wrong_token") return;
    byId("dashboard").hidden = signingIn();
    showOffline(error);
    return;
  }
  byId("dashboard").hidden = false;
  byId("sign-out").hidden = !api.hasToken();
  showStatus(status);
  startDecoder(status);
}

// Each panel has its own loop, so that a slow store does not hold up the overview.
async function keepFresh(refresh) {
  for (;;) {
    if (!document.hidden && !signingIn()) await refresh().catch(reportError);
    await new Promise((resolve) => setTimeout(resolve, refreshMs));
  }
}

api.session.addEventListener("refused", () => {
  setText(byId("sign-in-error"), api.hasToken() ? "That is not this server's admin token. The token for taking IDs does not work here." : "");
  api.forgetToken();
  byId("key-dialog").close();
  byId("dashboard").hidden = byId("sign-out").hidden = true;
  byId("sign-in").hidden = false;
  byId("token").focus();
});

byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  api.setToken(byId("token").value.trim());
  event.target.reset();
  event.target.hidden = true;
  refreshStatus();
});

byId("sign-out").addEventListener("click", () => {
  api.forgetToken();
  location.reload();
});

function showTheme(theme) {
  document.documentElement.dataset.theme = theme;
  setText(byId("theme"), `Theme: ${theme}`);
}

byId("theme").addEventListener("click", () => {
  const theme = { auto: "dark", dark: "light" }[document.documentElement.dataset.theme] ?? "auto";
  localStorage.setItem("firn-theme", theme);
  showTheme(theme);
});

showTheme(localStorage.getItem("firn-theme") ?? "auto");
await refreshStatus();
keepFresh(refreshStatus);
keepFresh(async () => status && refreshKeys());
keepFresh(async () => status && refreshWorkers(status));
