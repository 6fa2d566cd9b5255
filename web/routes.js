// The screen for each path. A test compares these paths with those for which the server answers 200.
import { loadSheet } from "./shell/sheets.js";

/**
 * A screen with a board to play on, whose rules and styles Home does without.
 * @template T @param {import("./engine/engine.js").Build} build @param {Promise<T>} screen
 */
async function needing(build, screen) {
  const rules = import("./table/rules.js").then(({ loadRules }) => loadRules(build));
  return (await Promise.all([screen, rules, loadSheet("table"), loadSheet("study")]))[0];
}

/** A screen with a style sheet that Home does without. @template T @param {string} sheet @param {Promise<T>} screen */
const styled = async (sheet, screen) => (await Promise.all([screen, loadSheet(sheet)]))[0];

/** @type {import("./shell/router.js").Routes} */
export const ROUTES = {
  "/": () => import("./screens/home.js"),
  "/sign-in": () => import("./screens/sign-in.js"),
  "/sign-up": () => import("./screens/sign-in.js"),
  "/search": () => import("./screens/search.js"),
  "/match/*": () => needing("rules", import("./screens/match.js")),
  "/friend": () => import("./screens/friend.js"),
  "/invite/*": () => import("./screens/invite.js"),
  "/ladder": () => styled("standings", import("./screens/ladder.js")),
  "/player/*": () => styled("standings", import("./screens/profile.js")),
  "/account": () => import("./screens/account.js"),
  "/practice": () => needing("engine", import("./screens/practice-setup.js")),
  "/practice/game": () => needing("engine", import("./screens/practice.js")),
  "/learn": () => needing("rules", import("./screens/learn.js")),
  "/learn/*": () => needing("rules", import("./screens/learn.js")),
  "/review": () => needing("engine", import("./screens/paste.js")),
  "/review/*": () => needing("engine", import("./screens/review.js")),
};
