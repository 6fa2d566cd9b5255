// The screen for each path. A test compares these paths with those for which the server answers 200.
import { loadSheet } from "./shell/sheets.js";

/**
 * A screen with its style sheets, which Home does without.
 * @template T @param {Promise<T>} screen @param {string[]} sheets
 */
const styled = async (screen, ...sheets) => (await Promise.all([screen, ...["pages", ...sheets].map(loadSheet)]))[0];

/**
 * A screen with a board to play on, and so with the rules.
 * @template T @param {import("./engine/engine.js").Build} build @param {Promise<T>} screen
 */
async function needing(build, screen) {
  const rules = import("./table/rules.js").then(({ loadRules }) => loadRules(build));
  return (await Promise.all([styled(screen, "table", "study"), rules]))[0];
}

/** @type {import("./shell/router.js").Routes} */
export const ROUTES = {
  "/": () => import("./screens/home.js"),
  "/sign-in": () => styled(import("./screens/sign-in.js"), "account"),
  "/sign-up": () => styled(import("./screens/sign-in.js"), "account"),
  "/sign-in/*": () => styled(import("./screens/provider-return.js"), "account"),
  "/recover": () => styled(import("./screens/recover.js"), "account"),
  "/search": () => styled(import("./screens/search.js")),
  "/match/*": () => needing("rules", import("./screens/match.js")),
  "/friend": () => styled(import("./screens/friend.js"), "account"),
  "/invite/*": () => styled(import("./screens/invite.js"), "account"),
  "/ladder": () => styled(import("./screens/ladder.js")),
  "/player/*": () => styled(import("./screens/profile.js")),
  "/account": () => styled(import("./screens/account.js"), "account"),
  "/account/recovery-code": () => styled(import("./screens/recovery-code.js"), "account"),
  "/practice": () => needing("engine", import("./screens/practice-setup.js")),
  "/practice/game": () => needing("engine", import("./screens/practice.js")),
  "/learn": () => needing("rules", import("./screens/learn.js")),
  "/learn/*": () => needing("rules", import("./screens/learn.js")),
  "/review": () => needing("engine", import("./screens/paste.js")),
  "/review/*": () => needing("engine", import("./screens/review.js")),
};
