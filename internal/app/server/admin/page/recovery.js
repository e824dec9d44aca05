// The steps of a recovery, with commands that fit this server.

import { byId, setText } from "./dom.js";
import { digits } from "./format.js";

const maxGap = 10n ** 15n; // that of firn store recover
const variableOf = { store: "FIRN_STORE", mirror: "FIRN_MIRROR", "segment-store": "FIRN_SEGMENT_STORE", "segment-table": "any FIRN_SEGMENT_STORE" };

let lost = null; // the status, while it tells of lost writes

export function showRecovery(status) {
  lost = status.loss ? status : null;
  byId("recovery").hidden = !lost;
  if (lost) showCommands();
}

const forShell = (word) => (/^[\w.-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

function showCommands() {
  const { namespace, space, loss, stores } = lost;
  const gap = digits(byId("recovery-gap").value);
  const isValid = gap !== null && BigInt(gap) >= 1n && BigInt(gap) <= maxGap;
  // As a flag, the namespace would keep the recovery from the store's other ones. The space makes it refuse a wrong store.
  const flags = { by: isValid ? BigInt(gap).toString() : "N", space, "max-window": loss.max_window, "segment-table": loss.segment_table };
  const command = [
    ...(namespace === "default" ? [] : [`FIRN_NAMESPACE=${forShell(namespace)}`]), "firn store recover",
    ...Object.entries(flags).filter(([, value]) => value).map(([name, value]) => `--${name} ${forShell(value)}`),
  ].join(" ");
  const variables = stores.map(({ setting }) => variableOf[setting]);
  setText(byId("recovery-variables"), variables.join(" and "));
  setText(byId("recovery-error"), isValid ? "" : "N must be a whole number from 1 to 1,000,000,000,000,000.");
  setText(byId("recovery-trial"), `${command} --dry-run`);
  setText(byId("recovery-command"), command);
}

byId("recovery-gap").addEventListener("input", () => lost && showCommands());
