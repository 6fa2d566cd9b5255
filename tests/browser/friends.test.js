// Invitations, rematches and watching.
import assert from "node:assert/strict";
import { test } from "node:test";
import { click, listed } from "./harness/board.js";
import { control, NETWORK_ERRORS, press, sees, visit } from "./harness/browser.js";
import { connect, newAccount, newMatch, online, PASSWORD, seated } from "./harness/players.js";
import { startNode, until } from "./harness/processes.js";

const node = await startNode();
const expected = NETWORK_ERRORS;
const invitationOn = (page) => until("the link", () => page.getByLabel("Invitation link").inputValue());

test("an invitation takes a newcomer through sign-up into a friendly match, once", async (t) => {
  const account = await newAccount(node, "ada");
  const host = await visit(t, node, "/", { account, permissions: ["clipboard-read", "clipboard-write"] });
  await press(host, "Play a friend");
  await press(host, "Copy link");
  await sees(host, "Link copied");
  const link = await host.evaluate(() => navigator.clipboard.readText());
  await host.goto(link);
  assert.equal(await invitationOn(host), link, "opening one's own link does not use it up");

  const guest = await visit(t, node, link, { expected });
  await sees(guest, `${account.name} invites you`);
  await press(guest, "Sign up");
  await guest.getByLabel("Name").fill("अनिल");
  await guest.getByLabel("Password").fill(PASSWORD);
  await press(guest, "Sign up");
  await press(guest, "I have saved it");
  await Promise.all([host, guest].map((page) => sees(page, /Friendly match/)));
  assert.equal(host.url(), guest.url());

  await press(guest, "Resign");
  await guest.getByRole("dialog").getByRole("button", { name: "Resign" }).click();
  await sees(host, "no rating changed");
  await guest.goto(link);
  await sees(guest, "This invitation has been used");
});

test("withdrawn, unknown and expired things each have a page that says so", async (t) => {
  const page = await visit(t, node, "/friend", { account: await newAccount(node, "ada"), expected });
  const link = await invitationOn(page);
  await press(page, "Withdraw");
  await sees(page, "The invitation is withdrawn");
  for (const [path, words] of [
    [link, "No such invitation"],
    ["/invite/nonsense", "No such invitation"],
    ["/match/nonsense", "No such match"],
    ["/review/nonsense", "No such match"],
    ["/player/nobody", "No such player"],
    ["/learn/nothing", "No such page"],
  ]) {
    await page.goto(path);
    await sees(page, words);
  }

  const hasty = await startNode({ settings: { "matchmaking.invite_secs": 1 } });
  const host = await connect(hasty, await newAccount(hasty, "bob"));
  host.send({ type: "invite" });
  const { invite } = await host.next("invited");
  await until("the expiry", () => hasty.api(`invites/${invite}`).then(() => false, Boolean));
  await sees(await visit(t, hasty, `/invite/${invite}`, { expected }), "This invitation has expired");
});

test("an invitee whose host is away is seated when the host returns", async (t) => {
  const host = await connect(node, await newAccount(node, "ada"));
  host.send({ type: "invite" });
  const { invite } = await host.next("invited");
  host.leave();
  const page = await visit(t, node, `/invite/${invite}`, { account: await newAccount(node, "bob") });
  await sees(page, `${host.name} is not here just now`);
  await connect(node, host);
  await sees(page, /Friendly match/);
});

test("a rematch is offered, declined, offered back and accepted, with the seats swapped", async (t) => {
  const { page, rival, id } = await seated(t, node);
  rival.resign();
  await press(page, "Rematch");
  await rival.next("rematch_offered");
  await sees(page, `Waiting for ${rival.name} to accept`);
  rival.send({ type: "unrematch", match: id });
  await sees(page, "declined the rematch");

  rival.send({ type: "rematch", match: id });
  await sees(page, `${rival.name} offers a friendly rematch`);
  await press(page, "Accept");
  await sees(page, /Friendly match/);
  await page.locator(".player.bottom.seat-1").waitFor();
  await rival.next("state", ({ match }) => match !== id);
  await rival.act("e2");
  await click(page, "e8");
  await listed(page, ["e2", "e8"]);
});

test("a rematch with somebody who has gone is refused, with the reason", async (t) => {
  const { page, rival } = await seated(t, node);
  rival.leave();
  await sees(page, "Away: forfeits");
  await press(page, "Resign");
  await page.getByRole("dialog").getByRole("button", { name: "Resign" }).click();
  await press(page, "Rematch");
  await page.getByRole("region", { name: "Result" }).getByText("Your opponent has left").waitFor();
});

test("leaving the result screen withdraws a rematch offer", async (t) => {
  const { page, rival } = await seated(t, node);
  rival.resign();
  await press(page, "Rematch");
  await control(page, "Withdraw").waitFor();
  await press(page, "Ladder");
  await rival.next("rematch_withdrawn");
});

test("a visitor finds a match on Home, watches it to its end, and replays it", async (t) => {
  const quiet = await startNode();
  const [first, second] = await newMatch(quiet);
  await first.act("e2");
  const page = await visit(t, quiet, "/");
  await sees(page, "2 players in a match");
  await press(page, `Watch ${second.name} 1200 against ${first.name} 1200`);
  await online(page);
  await second.act("e3h");
  await listed(page, ["e2", "e3h"]);
  assert.equal((await page.locator(".board.active").count()) + (await control(page, "Resign").count()), 0);
  first.resign();
  await sees(page, `${second.name} won`);

  await page.reload();
  await sees(page, `${second.name} won`);
  await press(page, "Step back");
  await page.locator(".barricade.placed").waitFor({ state: "detached" });
  await page.getByRole("region", { name: "Result" }).getByRole("link", { name: "Review" }).click();
  await sees(page, "Costliest actions");
  await listed(page, ["e2", "e3h"]);
});
