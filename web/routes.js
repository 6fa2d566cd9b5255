// The screen for each path. A test compares these paths with those for which the server answers 200.

/** @template T @param {Promise<T>} screen */
async function withRules(screen) {
  return (await Promise.all([screen, import("./table/rules.js").then(({ loadRules }) => loadRules())]))[0];
}

/** @type {import("./shell/router.js").Routes} */
export const ROUTES = {
  "/": () => import("./screens/home.js"),
  "/sign-in": () => import("./screens/sign-in.js"),
  "/sign-up": () => import("./screens/sign-in.js"),
  "/search": () => import("./screens/search.js"),
  "/match/*": () => withRules(import("./screens/match.js")),
  "/friend": () => import("./screens/friend.js"),
  "/invite/*": () => import("./screens/invite.js"),
  "/ladder": () => import("./screens/ladder.js"),
  "/player/*": () => import("./screens/profile.js"),
  "/account": () => import("./screens/account.js"),
  "/practice": () => withRules(import("./screens/practice-setup.js")),
  "/practice/game": () => withRules(import("./screens/practice.js")),
  "/learn": () => withRules(import("./screens/learn.js")),
  "/learn/*": () => withRules(import("./screens/learn.js")),
  "/review": () => withRules(import("./screens/paste.js")),
  "/review/*": () => withRules(import("./screens/review.js")),
};
