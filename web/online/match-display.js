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
    detail: player.rating,
    href: player.name && profileUrl(player.name),
  }));
