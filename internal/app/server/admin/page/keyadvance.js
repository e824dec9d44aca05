// Raising a key's mark.

import { isRaised } from "./alarms.js";
import { quoted } from "./format.js";
import { recoveryAdvice } from "./health.js";
import { openDialog, readNumber } from "./keydialog.js";
import { idText, markText } from "./keykind.js";

// The server warns from the same mark, but only once the change is made.
const nearlyRounded = 2n ** 53n - 1_000_000_000_000n;

export function askToAdvance(key, onDone) {
  const afterLoss = key.halted || isRaised("loss");
  openDialog({
    title: `Advance ${quoted(key.key)}`,
    advice: afterLoss
      ? `The store has lost writes, and an advance is no safe cure: servers and clients may hold IDs above any that you can see. ${recoveryAdvice}`
      : `The mark is ${markText(key)}. ${advice(key)}`,
    fields: "advance-fields",
    onDone,
    review() {
      const body = { key: key.key, to: readNumber("new-mark") };
      const to = idText(key, body.to);
      return {
        path: "admin/keys/advance", body, verb: "advance",
        question: `Advance ${quoted(key.key)} from ${markText(key)} to ${to}? A mark can never go back.` +
          (afterLoss ? " IDs will repeat if any server or client was ever granted one at or above it." : "") + roundingWarning(body.to),
        done: `Advanced ${quoted(key.key)} to ${to}.`,
      };
    },
  });
}

function advice({ period, ordered }) {
  const within = period ? `Give a whole ID of the current ${period}. ` : "";
  return within + (ordered ? "" : "Servers first use up the ranges that they already hold.");
}

function roundingWarning(mark) {
  if (BigInt(mark) <= nearlyRounded) return "";
  return " JavaScript rounds numbers above 2^53, so ioredis and node-redis would give one value for several of its IDs, unless they are set to return strings.";
}
