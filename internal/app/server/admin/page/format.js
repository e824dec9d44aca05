// Numbers and times as people read them.

const compactFormat = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const wholeFormat = new Intl.NumberFormat("en");

export const compact = (n) => compactFormat.format(n);

// whole takes a string of digits too, which may be past 2^53.
export const whole = (n) => wholeFormat.format(BigInt(n));

export const count = (n, noun) => `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;

export const date = (time) => new Date(time).toISOString().split("T")[0].replace(/^\+0*/, "");

export const dateTime = (time) => new Date(time).toISOString().replace("T", " ").slice(0, -5);

export function duration(seconds) {
  const s = Math.floor(seconds);
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (s < 60) return `${s} s`;
  if (s < 3600) return `${Math.floor(s / 60)} min ${s % 60} s`;
  if (s < 2 * 86400) return `${Math.floor(s / 3600)} h ${Math.floor(s / 60) % 60} min`;
  if (s < 730 * 86400) return count(Math.floor(s / 86400), "day");
  return count(Math.floor(s / (365.25 * 86400)), "year");
}

// digits reads a number as people paste it: in quotes, or with spaces or commas between thousands.
export function digits(text) {
  const bare = text.trim().replace(/^["']|["']?,?$/g, "");
  return /^(\d+|\d{1,3}([,\s_]\d{3})+)$/.test(bare) ? bare.replace(/\D/g, "") : null;
}

// keyName makes visible whatever could let two names look the same: spare spaces, characters without a shape, and loose accents.
export function keyName(name) {
  const hidden = name === name.normalize() ? /[\p{Z}\p{C}\p{DI}␣⟨]/gu : /[\p{Z}\p{C}\p{DI}\p{M}␣⟨]/gu;
  const code = (c) => (c === " " ? c : `⟨U+${c.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`);
  return name.replace(hidden, code).replace(/^ +| +$| {2,}/g, (spaces) => "␣".repeat(spaces.length));
}

export const quoted = (name) => `“${keyName(name)}”`;

export const ago = (seconds) => (seconds < 1 ? "just now" : `${duration(seconds)} ago`);

// spans writes rising numbers as 0–3, 7.
export function spans(numbers) {
  const runs = [];
  for (const n of numbers) {
    if (runs.at(-1)?.[1] === n - 1) runs.at(-1)[1] = n;
    else runs.push([n, n]);
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}–${last}`)).join(", ");
}
