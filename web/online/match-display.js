// Parts of an online match that the match screen and review both show.
import { nameOf, profileUrl } from "../shell/format.js";
import { messagePage } from "../shell/page.js";
import { linkButton } from "../ui/dom.js";

/** @import { Match } from "../net/protocol.js" */

export const unknownMatch = () =>
  messagePage(
    "No such match",
    "The link may be incomplete, or the match too old to be kept.",
    linkButton("Home", "/", "primary"),
  );

/** @param {Match} match */
export const playerLabels = ({ players }) =>
  players.map((player) => ({
    name: nameOf(player),
    account: player,
    detail: player.guest ? undefined : player.rating,
    href: player.name && profileUrl(player.name),
  }));

/** Why a match from the queue is friendly, if it is one. @param {Match} match @param {boolean} isOwn */
export const friendlyReason = ({ friendly_because }, isOwn) =>
  friendly_because === "pair_limit"
    ? `${isOwn ? "you" : "these"} two have played today's limit of ranked matches together`
    : null;
