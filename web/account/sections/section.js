// One card of the Account screen, and what each is drawn from.
import { h } from "../../ui/dom.js";

/** @import { AccountDetails, Provider } from "../../net/account-api.js" */
/** @import { Child } from "../../ui/dom.js" */
/**
 * @typedef {object} Account
 * @property {import("../../net/protocol.js").Player} player
 * @property {AccountDetails} details
 * @property {Provider[]} providers Those that the site offers.
 * @property {number} confirmedUntil When a fresh sign-in with a provider stops counting, by the wall clock.
 * @property {string | null} resumed The task for which the player has just confirmed who they are.
 * @property {AbortSignal} signal
 */

/** @param {string} title @param {Child} text @param {(Child | Child[])[]} body */
export const section = (title, text, ...body) =>
  h("section", { class: "card stack" }, h("h2", {}, title), text && h("p", { class: "soft" }, text), ...body);

/** Has the screen open at this card, with the focus in it. @param {boolean} isWanted @param {HTMLElement} card */
export function revealedIf(isWanted, card) {
  card.toggleAttribute("data-reveal", isWanted);
  card.querySelector("input:not([hidden]), button")?.toggleAttribute("data-focus", isWanted);
  return card;
}
