// The state of the service, read again every few seconds.
import { ApiError } from "../../net/api.js";
import { every } from "../../shell/emitter.js";
import { plural } from "../../shell/format.js";
import { button, fill, h, keyedFill } from "../../ui/dom.js";
import { api } from "../api.js";
import { confirmChange } from "../parts/change.js";
import { phraseField, reasonField } from "../parts/fields.js";
import { redraw } from "../parts/focus.js";
import { badge, callout, card, facts, fine, heading, soft, table, view } from "../parts/layout.js";
import { problemText } from "../parts/outcome.js";
import { code, matchLink, number, playerLink, quoted, words } from "../parts/text.js";
import { clockText, time } from "../parts/time.js";
import { askForToken, isAdmin, session } from "../session.js";

/** @import { Overview, Play } from "../types.js" */

const REFRESH_MS = 5000;
const UNKNOWN = "Not known while the store does not answer.";

function acceptLoss() {
  const reason = reasonField();
  confirmChange({
    title: "Accept the loss?",
    subject: "store",
    effects: [
      "Every node will serve the store as it is now. The accounts, ratings, matches, bans and roles that it has lost stay lost, and anybody can take a lost name.",
      "If you have Redis's file, a replica or a backup, cancel and restore that instead.",
    ],
    isFinal: true,
    fields: [reason, phraseField("accept the loss")],
    label: "Accept the loss",
    send: () => api.acceptLoss(reason.value()).then(() => "Accepted the loss. The nodes serve the store as it is."),
  });
}

/** @param {Overview} overview */
const alerts = ({ store, notice, play }) => [
  store.lost &&
    callout(
      "bad",
      h("h2", {}, "The store has lost its data"),
      h("p", {}, "Nobody can play until its data is put back, a backup is restored, or the loss is accepted."),
      isAdmin() && h("div", { class: "row" }, button("Accept the loss…", acceptLoss, "danger")),
    ),
  notice.text &&
    callout(
      notice.pause_matches ? "bad" : "",
      h(
        "p",
        {},
        notice.pause_matches && h("strong", {}, "New matches are paused. "),
        words`Players see ${h("a", { href: "/console/notice" }, "the notice")}: ${quoted(notice.text)}`,
      ),
    ),
  Boolean(play?.undos_pending) && callout("", `Still at work on ${plural(play?.undos_pending ?? 0, "void")}.`),
];

/** @param {Play} play */
const figures = (play) =>
  facts(
    [
      ["Live matches", number(play.live_matches)],
      ["In the queue", number(play.queue.reduce((sum, { tickets }) => sum + tickets, 0))],
      ["Active today", number(play.active_today)],
      ["Active in 30 days", number(play.active_this_month)],
      ["Accounts", number(play.accounts)],
      ["Open reports", h("a", { href: "/console/reports", "data-key": "reports" }, number(play.open_reports))],
    ],
    "figures",
  );

/** @param {Overview} overview */
function storeCard({ store: { description, round_trip_ms, steady, lost }, archive }) {
  const trouble = lost ? "Lost" : round_trip_ms === null ? "Not answering" : !steady && "Unsteady";
  return card(
    "Store",
    facts([
      ["Health", trouble ? badge(trouble, "bad") : badge("Steady", "good")],
      ["Round trip", round_trip_ms !== null && `${round_trip_ms.toFixed(1)} ms`],
      ["Archive", archive && (archive.trouble ? badge("Not answering", "bad") : badge("Answering", "good"))],
    ]),
    fine(description),
    archive && fine(archive.trouble ?? archive.description),
  );
}

/** @param {Play["queue"]} queue */
function queueBars(queue) {
  const most = Math.max(...queue.map(({ tickets }) => tickets));
  if (!most) return soft("Nobody is waiting.");
  const bars = queue.map(({ bracket, tickets }, index) => {
    const range = queue[index + 1] ? `${bracket}–${queue[index + 1].bracket - 1}` : `${bracket} and up`;
    const bar = h("span", { class: "bar" });
    bar.style.width = `${(70 * tickets) / most}%`;
    return tickets > 0 && h("div", {}, h("dt", {}, range), h("dd", {}, bar, number(tickets)));
  });
  return h("dl", { class: "bars" }, bars);
}

/** @param {Overview} overview */
function nodesCard({ nodes, node: answering }) {
  const rows = nodes.map(({ id, host, version, alive, draining, matchmaker, sockets, matches }) => [
    [code(id), id === answering && " (this one)"],
    host,
    [
      !alive ? badge("Dead", "bad") : draining ? badge("Draining") : badge("Alive", "good"),
      " ",
      matchmaker && badge("Matchmaker"),
    ],
    version,
    number(sockets),
    number(matches),
  ]);
  return card("Nodes", table(["Node", "Host", "State", "Version", "Sockets", "Matches"], rows, UNKNOWN));
}

/** @param {Play} play */
function liveMatches({ matches, live_matches }) {
  const rows = matches.map(({ match, players, version, started_at }) => [
    matchLink(match),
    ...players.map((player) => words`${playerLink(player)} ${player.rating}`),
    version,
    time(started_at),
  ]);
  return [
    table(["Match", "Blue", "Red", "Actions", "Started"], rows, "Nobody is playing."),
    live_matches > rows.length && fine(`The ${rows.length} highest-rated. Find any other through one of its players.`),
  ];
}

/** @param {Overview} overview */
const sections = (overview) => [
  alerts(overview),
  overview.play && figures(overview.play),
  h(
    "div",
    { class: "columns" },
    storeCard(overview),
    card("Queue by rating", overview.play ? queueBars(overview.play.queue) : soft(UNKNOWN)),
  ),
  nodesCard(overview),
  card("Live matches", overview.play ? liveMatches(overview.play) : soft(UNKNOWN)),
];

/** @type {import("../types.js").Screen} */
export async function overviewScreen({ signal }) {
  const first = await api.overview();
  const [stamp, trouble] = [h("span"), h("div", { class: "slot", role: "alert" })];
  const slots = sections(first).map(() => h("div", { class: "slot" }));
  const showTrouble = keyedFill(trouble);
  const screen = view("Overview", heading("Overview", stamp), trouble, slots);

  /** Leaves a section that has not changed alone, and with it the selection. @param {Overview} overview */
  function show(overview) {
    fill(stamp, words`As of ${time(overview.now, clockText)}. It refreshes by itself.`);
    showTrouble(null, () => []);
    sections(overview).forEach((content, index) => {
      const fresh = h("div", { class: "slot" }, content);
      if (!fresh.isEqualNode(slots[index])) redraw(slots[index], [...fresh.childNodes]);
    });
  }
  /** @param {unknown} error */
  function showFailure(error) {
    const text = `These figures are out of date. ${problemText(error)}`;
    const needsToken = error instanceof ApiError && error.code === "unavailable" && Boolean(session.actor?.id);
    const wayIn = needsToken && h("div", { class: "row" }, button("Use ops.token", askForToken));
    showTrouble(text, () => [callout("bad", h("p", {}, text), wayIn)]);
  }
  let isAsking = false;
  async function poll() {
    if (isAsking || document.hidden || !screen.root.isConnected) return;
    isAsking = true;
    await api.overview().then(show, showFailure);
    isAsking = false;
  }
  show(first);
  every(REFRESH_MS, poll, signal);
  document.addEventListener("visibilitychange", poll, { signal });
  return screen;
}
