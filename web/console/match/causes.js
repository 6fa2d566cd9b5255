// Why a socket ended, and whether that was the service's doing.

/** Each follows "because". @type {Record<string, string>} */
const DEPARTURES = {
  closed: "their browser, or a proxy on its way, closed the connection",
  timed_out: "their connection went silent",
  slow_reader: "their client stopped reading what it was sent",
  bad_input: "their client sent a broken frame or a flood",
  signed_out: "they were signed out, by their own choice, a new password or a ban",
  node_died: "that node died",
  drain: "that node was shut down",
  cut_off: "that node lost the store",
};

/** @param {string} [cause] */
export const isKnownCause = (cause = "") => cause in DEPARTURES;

/** @param {string} [cause] */
export const becauseOf = (cause = "") =>
  isKnownCause(cause) ? `because ${DEPARTURES[cause]}` : "for a cause that was not recorded";

/** @param {import("../types.js").MatchEvent} event */
export function isFault({ kind, cause = "" }) {
  if (kind === "left") return ["node_died", "drain", "cut_off"].includes(cause);
  if (kind === "adopted") return cause !== "drain";
  return ["held", "countdowns_restarted", "countdowns_paused"].includes(kind);
}
