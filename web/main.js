// Starts the page: the router, the header, and the events that move a player from one screen to another.
import { takenBack } from "./online/own-match.js";
import { followNotice, noticeChanged, noticeText } from "./online/service-notice.js";
import { accountChangedElsewhere, BAN_KEY, messages, onRefresh, restore, session } from "./online/session.js";
import { mountStillThere } from "./online/still-there.js";
// It must hear the first answer about the session, whichever screen comes first.
import "./online/strikes.js";
import { ROUTES } from "./routes.js";
import { guardDoublePresses } from "./shell/double-press.js";
import { nameOf } from "./shell/format.js";
import { mountHeader } from "./shell/header.js";
import { mountNotices } from "./shell/notices.js";
import { toast } from "./shell/page.js";
import { navigate, redirect, showAgain, startRouter } from "./shell/router.js";
import { loadSheet } from "./shell/sheets.js";
import { play, startAudioOnGestures } from "./shell/sound.js";
import { deviceStorage, onDeviceChange, tabStorage } from "./shell/storage.js";

/** @type {Set<string>} */
const opened = new Set();

/**
 * Goes to a match when it starts, once. A match that was already running at page load only gets a notice.
 * @param {import("./net/protocol.js").ServerMessage} message
 */
function openNewMatch(message) {
  const firstHello = message.type === "hello" && session.hellos === 1;
  if (firstHello && message.match && location.pathname !== "/search") opened.add(message.match);
  if (message.type !== "state" || message.match !== session.match || opened.has(message.match)) return;
  opened.add(message.match);
  const url = `/match/${message.match}`;
  if (location.pathname === url) return;
  play("start");
  // Back must not return to a screen that would search or invite again.
  navigate(url, { replace: /^\/(search|friend|invite)/.test(location.pathname) });
}

/** @param {typeof session} before */
function followAccount(before) {
  const needsPlayer = before.match || /^\/(search|friend|account)/.test(location.pathname);
  // A guest has nothing to sign in with.
  if (!session.player && needsPlayer && !before.player?.guest) {
    // Whoever signs in next has asked for no search and no invitation.
    const next = before.match ? `/match/${before.match}` : location.pathname === "/account" ? "/account" : "/";
    tabStorage.set("typed-name", before.player?.name);
    redirect(`/sign-in?${new URLSearchParams({ next, expired: "1" })}`);
    return;
  }
  toast(session.player ? `You are now signed in as ${nameOf(session.player)}.` : "You have been signed out.");
  // These are the same for everybody.
  if (!/^\/(practice|learn|review(\/game)?$)/.test(location.pathname)) showAgain();
}

let hasBanners = false;
let bannerFailures = 0;

/** Most visits have nothing to show, and do without this code. */
async function loadBanners() {
  if (hasBanners || !(noticeText || session.messages.length || deviceStorage.get(BAN_KEY))) return;
  hasBanners = true;
  try {
    // A browser remembers a module that failed, by its whole URL.
    const [banners] = await Promise.all([import(`./shell/banners.js#${bannerFailures}`), loadSheet("banners")]);
    banners.mountBanners();
  } catch {
    hasBanners = false;
    bannerFailures++;
  }
}

async function start() {
  restore();
  followNotice();
  noticeChanged.on(loadBanners);
  onRefresh([], loadBanners);
  onDeviceChange(BAN_KEY, loadBanners);
  mountHeader();
  mountNotices();
  mountStillThere();
  guardDoublePresses();
  startAudioOnGestures();
  messages.on(openNewMatch);
  accountChangedElsewhere.on(followAccount);
  // The match's own screen says it on the board.
  takenBack.on((reason) => document.querySelector(".own-match") || toast(reason));
  await startRouter(ROUTES);
  // Absent without HTTPS, and refused in some private windows: the game then simply needs the network.
  navigator.serviceWorker?.register("/sw.js").catch(() => {});
}

// boot.js has told a browser that is too old.
if (!document.documentElement.classList.contains("unsupported")) start();
