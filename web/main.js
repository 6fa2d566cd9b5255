// Starts the page: the router, the header, and the events that move a player from one screen to another.
import { messages, restore, session, signInExpired } from "./online/session.js";
import { ROUTES } from "./routes.js";
import { mountHeader } from "./shell/header.js";
import { mountNotices } from "./shell/notices.js";
import { navigate, startRouter } from "./shell/router.js";
import { play } from "./shell/sound.js";

restore();
mountHeader();
mountNotices();

/** @type {Set<string>} */
const opened = new Set();

// Go to a match when it starts, once. A match that was already running at page load only gets a notice.
messages.on((message) => {
  const firstHello = message.type === "hello" && session.hellos === 1;
  if (firstHello && message.match && location.pathname !== "/search") opened.add(message.match);
  if (message.type !== "state" || message.match !== session.match || opened.has(message.match)) return;
  opened.add(message.match);
  const url = `/match/${message.match}`;
  if (location.pathname === url) return;
  play("start");
  // Back must not return to a screen that would search or invite again.
  navigate(url, { replace: /^\/(search|friend|invite)/.test(location.pathname) });
});

signInExpired.on((match) => {
  const next = match ? `/match/${match}` : location.pathname;
  if (match || /^\/(search|friend|account)/.test(next)) {
    navigate(`/sign-in?${new URLSearchParams({ next, expired: "1" })}`, { replace: true });
  }
});

await startRouter(ROUTES);

// Absent without HTTPS, and refused in some private windows: the game then simply needs the network.
navigator.serviceWorker?.register("/sw.js").catch(() => {});
