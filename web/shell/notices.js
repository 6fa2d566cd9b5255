// Notices shown on any screen: a lost connection, a busy server, a search, a live match, a rematch on offer.
import { rematch, rematchChanged } from "../online/rematch.js";
import { delayed, delayedChanged } from "../online/resender.js";
import { cancelSearch, search, searchChanged, waited } from "../online/search.js";
import { session, sessionChanged } from "../online/session.js";
import { button, byId, h, linkButton, keyedFill, setText } from "../ui/dom.js";
import { clock } from "./format.js";
import { screenChanged } from "./router.js";

export function mountNotices() {
  const connection = h("p", { class: "connection", role: "status" });
  const strip = h("div", { class: "strip" });
  const timer = h("span", { class: "numeric" });
  const showStrip = keyedFill(strip);
  byId("notices").append(connection, strip);

  /** @param {string | null} match */
  const elsewhere = (match) => match && location.pathname !== `/match/${match}`;
  const tick = () => setText(timer, clock(waited()));

  function update() {
    const lost = session.connection === "lost";
    connection.classList.toggle("calm", !lost);
    setText(connection, lost ? "Connection lost. Reconnecting…" : delayed.size ? "Server busy. Still trying…" : "");
    if (elsewhere(session.match) && location.pathname !== "/") {
      const url = `/match/${session.match}`;
      showStrip(url, () => ["Your match is under way.", linkButton("Return to it", url, "small")]);
    } else if (search.wanted && location.pathname !== "/search") {
      tick();
      showStrip("search", () => ["Finding you a match…", timer, button("Cancel", cancelSearch, "small")]);
    } else if (rematch.by === "them" && elsewhere(rematch.match)) {
      const url = `/match/${rematch.match}`;
      showStrip([url], () => ["Your opponent offers a rematch.", linkButton("See the offer", url, "small")]);
    } else showStrip(null, () => []);
  }
  for (const emitter of [sessionChanged, searchChanged, rematchChanged, delayedChanged, screenChanged])
    emitter.on(update);
  setInterval(() => search.wanted && tick(), 500);
}
