// The ways in that this site offers, and its own links.
import { accountApi } from "../net/account-api.js";
import { ApiError } from "../net/api.js";
import { byId, h } from "../ui/dom.js";

/** @typedef {Pick<import("../net/account-api.js").Site, "password_sign_up" | "guests" | "providers">} WaysIn */

/** All that a node of the first release has. @type {WaysIn} */
export const PASSWORDS_ONLY = { password_sign_up: true, guests: false, providers: [] };
/** Long enough to go between the forms without a wait. */
const FRESH_MS = 30_000;

/** @type {{waysIn: WaysIn, at: number} | null} */
let known = null;

/** @returns {Promise<WaysIn>} */
export async function loadWaysIn() {
  if (known && Date.now() - known.at < FRESH_MS) return known.waysIn;
  try {
    known = { waysIn: await accountApi.site(), at: Date.now() };
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return PASSWORDS_ONLY;
    if (!known) throw error;
  }
  return known.waysIn;
}

/** The footer's links, or nothing. They open beside a form, which keeps what was typed. */
export function siteLinks() {
  const links = [...byId("footer").querySelectorAll("a")].map(({ href, rel, textContent }) =>
    h("a", { href, rel, target: "_blank" }, textContent),
  );
  return links.length ? h("p", { class: "site-links" }, links) : null;
}
