// The bar above every screen: search, who is signed in, and the sections.
import { byId, fill, h } from "../ui/dom.js";
import { iconButton } from "../ui/icons.js";
import { taskButton } from "./parts/task-button.js";
import { addressChanged, navigate } from "./router.js";
import { isAdmin, session, signOut } from "./session.js";

const SECTIONS = [
  { path: "", label: "Overview" },
  { path: "/reports", label: "Reports" },
  { path: "/bans", label: "Bans" },
  { path: "/outage", label: "Outage", isForAdmins: true },
  { path: "/notice", label: "Notice" },
  { path: "/staff", label: "Staff" },
  { path: "/audit", label: "Audit log" },
];

function searchForm() {
  const input = h("input", {
    type: "search",
    "aria-label": "Find a player or a match",
    "aria-keyshortcuts": "/",
    placeholder: "Name or match id",
    maxlength: 200,
    autocomplete: "off",
    autocapitalize: "none",
    spellcheck: "false",
  });
  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    const q = input.value.trim();
    if (q) navigate(`/console/search?${new URLSearchParams({ q })}`);
  }
  document.addEventListener("keydown", (event) => {
    const isTyping = event.target instanceof Element && event.target.closest("input:not([type=radio]), dialog");
    if (event.key !== "/" || event.ctrlKey || event.metaKey || isTyping || !session.actor) return;
    event.preventDefault();
    input.focus();
    input.select();
  });
  const key = h("kbd", { "aria-hidden": "true" }, "/");
  return h("form", { role: "search", onsubmit }, input, key, h("button", { class: "button" }, "Search"));
}

export function mountHeader() {
  const logo = h("img", { src: "/console/files/icon.svg", alt: "", width: 28, height: 28 });
  const links = SECTIONS.map(({ path, label }) => h("a", { href: `/console${path}` }, label));
  const [search, nav, who] = [searchForm(), h("nav", { "aria-label": "Sections" }, links), h("p", { class: "who" })];
  const [lower, leave] = [h("div", { class: "lower" }, nav, search), taskButton("Sign out", signOut, "small")];
  fill(
    byId("header"),
    h("a", { class: "brand", href: "/console" }, logo, h("span", {}, "Console")),
    who,
    iconButton("theme", "Switch between light and dark", () => dispatchEvent(new Event("switch-theme"))),
    leave,
    lower,
  );

  function update() {
    const { actor } = session;
    for (const part of [lower, who, leave]) part.hidden = !actor;
    if (!actor) search.reset();
    fill(who, actor && [h("bdi", {}, actor.name), " ", h("span", { class: "soft" }, actor.role)]);
    links.forEach((link, index) => {
      link.hidden = Boolean(SECTIONS[index].isForAdmins) && !isAdmin();
      link.ariaCurrent = link.pathname === location.pathname.replace(/\/$/, "") ? "page" : null;
    });
  }
  addressChanged.on(update);
  update();
}
