// What an entry of the audit log, or a sanction, did.
import { capitalize, plural } from "../../shell/format.js";
import { badge } from "./layout.js";
import { quoted, words } from "./text.js";
import { time } from "./time.js";

/** @import { Child } from "../../ui/dom.js" */
/** @import { Deed, Detail } from "../types.js" */

export const COLOURS = ["Blue", "Red"];

/** @param {number} count */
export const matchCount = (count) => plural(count, "match", "matches");

/** @type {Record<string, (detail: Detail) => Child | Child[]>} */
const DEEDS = {
  ban: ({ until }) => (until ? words`Banned until ${time(until)}` : "Banned permanently"),
  unban: () => "Lifted the ban",
  rename: ({ from, to }) => words`Renamed from ${quoted(`${from}`)} to ${quoted(`${to}`)}`,
  delete: () => "Deleted the account",
  reset_password: () => "Reset the password",
  role: ({ role }) => (role ? `Gave the role ${role}` : "Ended the role"),
  create_player: () => "Made an account for load tests",
  close_report: () => "Closed a report",
  close_reports: ({ count = 0 }) => `Closed ${plural(count, "report")}`,
  end_match: ({ loser = 0 }) => `Ended the match against ${COLOURS[loser]}`,
  void: () => "Voided the match",
  void_span: ({ count = 0, from, to, ended_by }) =>
    words`Voided ${matchCount(count)} that ended ${ended_by && `by ${ended_by} `}from ${time(Number(from))} to ${time(Number(to))}`,
  refund: ({ count = 0 }) => `Refunded the victims of ${plural(count, "win")}`,
  notice: ({ text, pause_matches }) =>
    words`${pause_matches ? "Paused new matches, with" : "Showed"} the notice ${quoted(text ?? "")}`,
  lift_notice: () => "Lifted the notice",
  accept_loss: () => "Accepted the loss of the store",
};

/** @param {Deed} deed @returns {Child[]} */
export function deedText({ action, detail = {} }) {
  const failed = detail.failed && [badge(`Failed: ${detail.failed}`, "bad"), " "];
  const ignored = detail.ignored && words`. Ignored: ${quoted(detail.ignored.join(", "))}`;
  return words`${failed}${DEEDS[action]?.(detail) ?? capitalize(action)}${ignored}`;
}
