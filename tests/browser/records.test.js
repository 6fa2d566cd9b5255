// Games as programs hand them over, JSON and links, through the paste box.
import { test } from "node:test";
import { listed } from "./harness/board.js";
import { sees, visit } from "./harness/browser.js";
import { startNode } from "./harness/processes.js";

const node = await startNode();
const GAME = ["e2", "e8", "d3h", "f6v", "e3"];
const MATCH = {
  match: "b7o3hs5m9e0ik",
  players: [{ name: "e2" }, { name: '"} d1 {"actions": [' }],
  actions: GAME,
  pawns: ["e3", "e8"],
  result: { actions: ["d1"] },
};

async function paste(page, text) {
  await page.getByLabel("Game record").fill(text);
  await page.getByRole("button", { name: "Review" }).click();
}

async function opensTheGame(t, texts) {
  const page = await visit(t, node, "/review");
  for (const text of texts) {
    await paste(page, text);
    await listed(page, GAME);
    await page.goBack();
  }
}

test("the paste box reads a match's JSON, and an object with historyCsv", (t) =>
  opensTheGame(t, [
    JSON.stringify({ type: "state", seat: 0, ...MATCH }),
    `\ufeff${JSON.stringify({ ...MATCH, legal: ["a1h", "e7"] }, null, 2)}\n`,
    JSON.stringify({ white: "e2", boardSize: 9, historyCsv: "e2,e8,hd3,vf6,e3" }),
  ]));

test("the paste box reads review and practice links", (t) =>
  opensTheGame(t, [
    `${node.url}/review/game#${GAME}`,
    ` <https://play.example/review/game?ply=3&side=1#${GAME.join("%2C")}>\n`,
    `"https://play.example/practice#${GAME.join("%20")}"`,
  ]));

test("the paste box says why JSON or a link holds no game", async (t) => {
  const page = await visit(t, node, "/review");
  for (const [text, cause] of [
    ['{"boardSize": 7, "historyCsv": "d2"}', '"boardSize" must be 9, the only size played here, not 7.'],
    ['{"pawns": ["e2", "e8"]}', 'The JSON has neither "actions" nor "historyCsv"'],
    ['{"actions": "e2"}', '"actions" must be a list of strings'],
    ['{"actions": [\n"e2",\n"e8"', "Line 3: the JSON is cut off"],
    [`{"actions": ${"[".repeat(20_000)}`, "nested too deeply"],
    ['{"actions": ["e3h", "e3v"]}', 'Action 2 ("e3v", line 1): a barricade may not cross another.'],
    ["https://play.example/match/b7o3hs5m9e0ik", "This link only names a match"],
    ["https://play.example/review/game", "This link holds no actions"],
  ]) {
    await paste(page, text);
    await sees(page, cause);
  }
});
