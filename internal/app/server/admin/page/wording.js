// The server's errors are written for programs and the command line. The page says them in its own words.

const rewrites = [
  [/^(invalid input|unavailable|out of IDs|namespace mismatch|forbidden): /, ""],
  [/^key exists: ("(?:[^"\\]|\\.)*")(; to raise its mark.*)?$/, "The key $1 exists already. To raise its mark, choose Advance in its row"],
  [/^key exists: ("(?:[^"\\]|\\.)*") is retired.*/, "The key $1 exists already, and is retired. To revive it, find it among the retired keys and choose Manage"],
  [/^key exists: /, ""],
  [/^unknown key:? ("(?:[^"\\]|\\.)*") is retired.*/, "The key $1 is retired. To revive it, choose Manage in its row"],
  [/^unknown key:? ("(?:[^"\\]|\\.)*").*/, "The store has no key $1. If it had one before, it has lost writes"],
  [/raise that with `firn keys set`/, "raise that under Manage"],
  [/: send JSON such as .*/, ""],
  [/, or give --base( \d+)?/, ""],
  [/^(from|to) must be a date.*, not (".*")$/, "$2 is not a date such as 2024-01-31, or a time such as 2024-01-31 09:30:00"],
  [/`([^`]*)`/g, "“$1”"],
];

export const inOwnWords = (detail) => rewrites.reduce((text, [pattern, words]) => text.replace(pattern, words), detail);

// sentence ends a message with a full stop. It leaves the first letter, which may be that of a setting or a key.
export const sentence = (text) => (/[.?]$/.test(text) ? text : `${text}.`);
