// The bar at the top of every screen.
import { session, sessionChanged } from "../online/session.js";
import { byId, fill, h, keyedFill } from "../ui/dom.js";
import { icon, iconButton } from "../ui/icons.js";
import { nameText, profileUrl } from "./format.js";
import { SITE_NAME } from "./page.js";
import { screenChanged, signInUrl } from "./router.js";

const SECTIONS = { "/practice": "Practice", "/learn": "Learn", "/review": "Review", "/ladder": "Ladder" };

export function mountHeader() {
  const links = Object.entries(SECTIONS).map(([href, label]) => h("a", { href }, label));
  const account = h("div", { class: "account-link" });
  const showAccount = keyedFill(account);
  const logo = h("img", { src: new URL("../icon.svg", import.meta.url).href, alt: "", width: 28, height: 28 });
  fill(
    byId("header"),
    h("a", { class: "brand", href: "/", "aria-label": `${SITE_NAME} home` }, logo, h("span", {}, SITE_NAME)),
    h("nav", { "aria-label": "Main" }, links),
    iconButton("theme", "Switch between light and dark", () => dispatchEvent(new Event("switch-theme"))),
    account,
  );

  function update() {
    const { player } = session;
    const { pathname } = location;
    for (const link of links) link.ariaCurrent = pathname.startsWith(link.pathname) ? "page" : null;
    const href = player ? profileUrl(player.name) : signInUrl();
    showAccount([href, player?.bot], () => [
      h("a", { href, class: player && "signed-in" }, icon("person"), nameText(player ?? { name: "Sign in" })),
    ]);
  }
  sessionChanged.on(update);
  screenChanged.on(update);
  update();
}
