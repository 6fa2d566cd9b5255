// All that the staff know of one player, and what they can do about them.
import { capitalize, duration, nameOf, nameText, plural } from "../../shell/format.js";
import { button, h, linkButton } from "../../ui/dom.js";
import { api } from "../api.js";
import { deedText } from "../parts/deeds.js";
import { badge, callout, card, facts, fine, heading, soft, table, view } from "../parts/layout.js";
import { openReports, reportList } from "../parts/reports.js";
import { changeRole } from "../parts/roles.js";
import { taskButton } from "../parts/task-button.js";
import { code, commaList, matchLink, playerUrl, quoted, words } from "../parts/text.js";
import { time } from "../parts/time.js";
import { deleteAccount, resetPassword } from "../player/account.js";
import { flagsCard } from "../player/flags.js";
import { historyTable } from "../player/history.js";
import { ban, refund, rename, unban } from "../player/sanctions.js";
import { isAdmin } from "../session.js";

/** @import { Ban, PlayerPage } from "../types.js" */

const MATCHES_SHOWN = 10;
const STATES = {
  guest: "Guest",
  member: "Member",
  load_test: "For load tests",
  deleted: "Deleted",
  missing: "Missing",
};

/** @param {string[]} [names] */
const nameList = (names = []) => names.length > 0 && commaList(names.map((name) => nameText({ name })));

/** @param {PlayerPage} page */
function badges({ player, ban, role, online, searching, match, for_load_tests, state }) {
  return [
    player.name === null ? badge("Deleted", "bad") : online ? badge("Online", "good") : badge("Offline"),
    ban && badge("Banned", "bad"),
    state === "guest" && badge("Guest"),
    match && badge("Playing"),
    searching && badge("In the queue"),
    role && badge(capitalize(role)),
    for_load_tests && badge("Load tests"),
  ].flatMap((each) => (each ? [each, " "] : []));
}

/** @param {Ban} ban */
const banNote = ({ until, reason }) =>
  callout(
    "bad",
    h("strong", {}, until ? words`Banned until ${time(until)}` : "Banned permanently"),
    h("p", {}, reason ? words`The reason that they see: ${quoted(reason)}` : "No reason was given."),
  );

/** @param {PlayerPage} page */
function account(page) {
  const { player, state, match, online, last_seen, created_at, former_names, earlier_names, providers, strikes } = page;
  const coolDown = strikes?.cool_down_ms ? `, queue closed for ${duration(strikes.cool_down_ms)}` : "";
  return facts([
    ["State", state && STATES[state]],
    ["Live match", match ? matchLink(match) : "None"],
    ["Last seen", online ? "Now" : last_seen ? time(last_seen) : "Not recorded"],
    ["Rating", `${player.rating}`],
    ["Trophies", `${player.trophies}, ${capitalize(player.league)}`],
    ["Record", `${plural(player.wins, "win")}, ${plural(player.losses, "loss", "losses")}`],
    ["Strikes in 24 hours", strikes ? `${strikes.count}${coolDown}` : "None"],
    ["Joined", time(created_at)],
    ["Id", code(player.id)],
    ["Linked sign-ins", Boolean(providers?.length) && providers?.join(", ")],
    ["Earlier names", nameList(earlier_names)],
    ["Names removed by staff", nameList(former_names)],
  ]);
}

/** @param {PlayerPage} page */
function controls(page) {
  const { player, role } = page;
  if (role && !isAdmin()) return fine("Only an admin can act on a member of staff.");
  const refundButton = taskButton("Refund victims…", () => refund(player));
  if (player.name === null) return h("div", { class: "row" }, refundButton);
  const banButton = button(page.ban ? "Change ban…" : "Ban…", () => ban(page));
  banButton.dataset.key = "ban";
  return h(
    "div",
    { class: "row tools" },
    banButton,
    page.ban && button("Lift ban…", () => unban(player)),
    button("Rename…", () => rename(player)),
    (isAdmin() || page.ban) && refundButton,
    isAdmin() && [
      button("Reset password…", () => resetPassword(player)),
      button("Role…", () => changeRole(player, role)),
    ],
    button("Delete…", () => deleteAccount(player), "grave"),
  );
}

/** @param {PlayerPage} page */
const reportsCard = ({ reports, closed_reports }) =>
  card(
    "Reports",
    reports.length ? openReports(reports) : soft("None are open."),
    closed_reports.length > 0 &&
      h("details", {}, h("summary", {}, plural(closed_reports.length, "closed report")), reportList(closed_reports)),
  );

/** @param {PlayerPage} page */
function sanctionsCard({ sanctions }) {
  const rows = sanctions.map((deed) => [
    time(deed.at),
    nameText({ name: deed.by }),
    deedText(deed),
    deed.reason && quoted(deed.reason),
  ]);
  return card("Sanctions", table(["When", "By", "What", "Reason"], rows, "None."));
}

/** @type {import("../types.js").Screen} */
export async function playerScreen({ subject, signal }) {
  // The archive may be away, and a cheat must still be banned.
  const latest = api.history(subject, null, MATCHES_SHOWN).catch(() => null);
  const [page, history] = await Promise.all([api.player(subject), latest]);
  const { player } = page;
  return view(
    nameOf(player),
    heading(nameText(player), badges(page)),
    page.ban && banNote(page.ban),
    card("Account", account(page), controls(page)),
    h("div", { class: "columns" }, reportsCard(page), flagsCard(page, signal)),
    card(
      "History",
      history ? historyTable(history.items, player.id) : soft("It cannot be read right now."),
      (!history || history.next) &&
        h("div", { class: "row" }, linkButton("All matches", `${playerUrl(player.id)}/matches`)),
    ),
    sanctionsCard(page),
  );
}
