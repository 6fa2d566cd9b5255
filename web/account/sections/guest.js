// What being a guest means, and the offer of an account.
import { longDuration } from "../../shell/dates.js";
import { withNext } from "../../shell/router.js";
import { h, linkButton } from "../../ui/dom.js";
import { section } from "./section.js";

/** @param {import("./section.js").Account} account */
export const guestSection = ({ details }) =>
  section(
    "You are a guest",
    `Only this browser knows you. After ${longDuration(details.guest_idle_ms)} away you are removed, and your matches stay without your name.`,
    h("p", {}, "An account keeps your matches, and opens ranked play and the ladders."),
    linkButton("Sign up", withNext("/sign-up", "/account"), "primary"),
    h("p", { class: "aside" }, h("a", { href: withNext("/sign-in", "/account") }, "I have an account")),
  );
