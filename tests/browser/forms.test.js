// A form's messages fit that form, also when its answer is lost.
import assert from "node:assert/strict";
import { test } from "node:test";
import { loseAnswer, saveCode } from "./harness/accounts.js";
import { answer, control, NETWORK_ERRORS, placeOf, press, sees, visit } from "./harness/browser.js";
import { enterCredentials, PASSWORD, signUp } from "./harness/players.js";
import { startNode } from "./harness/processes.js";

const node = await startNode({ settings: { "limits.failed_sign_ins": 2, "limits.failed_sign_in_secs": 600 } });
const expected = NETWORK_ERRORS;

async function deleteAccount(page, password) {
  await page.getByLabel("Your password").fill(password);
  await press(page, "Delete account");
  await answer(page, "Delete for good");
}

test("a form without a name blames only the password", async (t) => {
  const page = await visit(t, node, "/account", { account: await signUp(node, "blamed"), expected });
  await page.getByLabel("Current password").fill("not the password");
  await page.getByLabel("New password").fill("battery staple");
  await press(page, "Change password");
  // Its message moves the cards below it.
  await sees(page, "Wrong password.");
  await deleteAccount(page, "not the password");
  await page.getByText("Wrong password.", { exact: true }).nth(1).waitFor();
});

test("a lock-out says how long it lasts, below a button that has not moved", async (t) => {
  await signUp(node, "locked");
  const page = await visit(t, node, "/sign-in", { expected });
  const place = await placeOf(page.locator("form button"));
  for (const guess of ["first guess", "second guess"]) {
    await enterCredentials(page, "locked", guess);
    await sees(page, "Wrong name or password.");
  }
  await enterCredentials(page, "locked");
  await sees(page, "Try again in 10 minutes.");
  const { y, height } = await page.locator("form button").boundingBox();
  assert.equal(y + height / 2, place[1]);
});

test("a sign-up whose answer was lost says so, and the next press signs in with a code, even after a reload", async (t) => {
  const page = await visit(t, node, "/sign-up", { expected });
  await loseAnswer(page, "sign-up");
  await enterCredentials(page, "unanswered");
  await sees(page, "No answer came, so your account may have been made.");
  await page.reload();
  await page.getByLabel("Password").fill(PASSWORD);
  await press(page, "Sign up");
  await control(page, "unanswered").waitFor();
  const body = { name: "unanswered", recovery_code: await saveCode(page), new_password: PASSWORD };
  assert.equal((await node.api("recover", { body })).player.name, "unanswered");
});

test("a change of password or a deletion whose answer was lost says what became of it", async (t) => {
  const account = await signUp(node, "unsure");
  const page = await visit(t, node, "/account", { account, expected });
  await loseAnswer(page, "me/password");
  await page.getByLabel("Current password").fill(PASSWORD);
  await page.getByLabel("New password").fill("battery staple");
  await press(page, "Change password");
  await sees(page, "the new one is in force");

  await loseAnswer(page, "me/delete");
  await deleteAccount(page, "battery staple");
  await sees(page, "Your account is deleted, unsure.");
});
