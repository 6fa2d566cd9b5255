// Notices shown on any screen: a lost connection, a busy server, and a strip for each thing that is under way.
import { activities, ACTIVITY_CHANGES } from "../online/activities.js";
import { delayed } from "../online/resender.js";
import { session } from "../online/session.js";
import { byId, h, holdPresses, keyedFill, setText } from "../ui/dom.js";
import { announce } from "./page.js";
import { screenChanged } from "./router.js";

const TICK_MS = 500;

/** @param {import("../online/activities.js").Activity} activity */
function strip({ text, controls }) {
  const [words, timer] = [h("span"), h("span", { class: "numeric" })];
  announce(text);
  return { words, timer, root: h("div", { class: "strip" }, h("p", {}, words, " ", timer), controls?.()) };
}

export function mountNotices() {
  const connection = h("p", { class: "connection", role: "status" });
  const list = h("div");
  const showList = keyedFill(list);
  byId("notices").append(connection, list);
  /** @type {Map<string, ReturnType<typeof strip>>} */
  let strips = new Map();
  let shownPath = "";

  function update() {
    const lost = session.connection === "lost";
    connection.classList.toggle("calm", !lost);
    setText(connection, lost ? "Connection lost. Reconnecting…" : delayed.size ? "Server busy. Still trying…" : "");

    const current = activities();
    const before = String([...strips.keys()]);
    strips = new Map(current.map((activity) => [activity.key, strips.get(activity.key) ?? strip(activity)]));
    for (const { key, text, timer = "", shown } of current) {
      const parts = /** @type {ReturnType<typeof strip>} */ (strips.get(key));
      setText(parts.words, text);
      setText(parts.timer, timer);
      shown?.();
    }
    const keys = String([...strips.keys()]);
    showList(keys, () => [...strips.values()].map(({ root }) => root));
    // A strip that comes or goes moves all that is below it.
    if (keys !== before && shownPath === location.pathname) [list, byId("main")].forEach(holdPresses);
    if (!byId("main").ariaBusy) shownPath = location.pathname;
  }
  for (const emitter of [...ACTIVITY_CHANGES, screenChanged]) emitter.on(update);
  document.addEventListener("visibilitychange", update);
  setInterval(() => [...strips.values()].some(({ timer }) => timer.textContent) && update(), TICK_MS);

  // The board takes the height that is left, and large text or a second strip changes that.
  const observer = new ResizeObserver(() =>
    document.documentElement.style.setProperty("--above", `${byId("header").offsetHeight + list.offsetHeight}px`),
  );
  for (const part of [byId("header"), list]) observer.observe(part);
}
