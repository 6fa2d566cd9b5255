// Learn: its lessons and openings, as a player meets them.
import { test } from "node:test";
import { OPENINGS, RULES, STRATEGY } from "../../web/study/lessons.js";
import { click, listed } from "./harness/board.js";
import { press, visit } from "./harness/browser.js";
import { startNode } from "./harness/processes.js";

const node = await startNode();

test("every lesson can be solved with each of its answers, and not with another action", async (t) => {
  const page = await visit(t, node, "/learn");
  for (const [chapter, lessons] of [
    ["Rules", RULES],
    ["Strategy", STRATEGY],
  ]) {
    await press(page, chapter);
    for (const { title, answers, praise } of lessons) {
      const card = page.locator(".lesson", { has: page.getByRole("heading", { name: title, exact: true }) });
      for (const answer of answers.split(" ")) {
        await card.getByRole("button", { name: "Reset" }).click();
        await click(page, answer, card);
        await card.getByText(`✓ ${praise}`).waitFor();
      }
    }
  }
  const card = page.locator(".lesson").first();
  await card.getByRole("button", { name: "Reset" }).click();
  await click(page, "f4", card);
  await card.getByText("Legal, but not the answer").waitFor();
  await card.getByRole("link", { name: "Play on against the bot" }).click();
  await press(page, "Play on");
  await listed(page, [...STRATEGY[0].setup.split(" "), "f4"]);
});

test("each named opening can be played through, and is recognised", async (t) => {
  const page = await visit(t, node, "/learn/openings");
  for (const [index, { title, line }] of OPENINGS.entries()) {
    const card = page.locator(".lesson").nth(index);
    await card.getByRole("button", { name: "Play it through" }).click();
    for (const action of line.split(" ").filter((_, ply) => ply % 2 === 0)) {
      await card.getByText(`Play ${action}.`).waitFor();
      await click(page, action, card);
    }
    await card.getByText(`${title.replace("The ", "")}: ${line}`).waitFor();
  }
});
