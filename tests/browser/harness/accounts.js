// Steps that the tests of getting in and of one's own account share.
import { readFile } from "node:fs/promises";
import { press } from "./browser.js";

/** The node handles the next request to this path, and the browser gets no answer and no cookie. */
export const loseAnswer = (page, path) =>
  page.route(
    `**/api/v1/${path}`,
    async (route) => {
      const request = route.request();
      const cookie = (await page.context().cookies(request.url())).map(({ name, value }) => `${name}=${value}`);
      const headers = { ...request.headers(), cookie: cookie.join("; "), origin: new URL(request.url()).origin };
      const response = await fetch(request.url(), { method: request.method(), headers, body: request.postData() });
      if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
      await route.abort();
    },
    { times: 1 },
  );

export const shownCode = (page) => page.locator(".recovery-code").textContent();

/** Reads the recovery code on show, and goes on. */
export async function saveCode(page) {
  const code = await shownCode(page);
  await press(page, "I have saved it");
  return code;
}

/** Presses a control that downloads a file, and gives the file. */
export async function downloaded(page, control) {
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, control)]);
  return { name: download.suggestedFilename(), text: await readFile(await download.path(), "utf8") };
}

/** The player whom the profile's cookie signs in, or null. */
export const playerOf = (page) => page.evaluate(async () => (await (await fetch("/api/v1/session")).json()).player);

/** The address of a new invitation from this socket. */
export async function invitationFrom(peer) {
  peer.send({ type: "invite" });
  return `/invite/${(await peer.next("invited")).invite}`;
}
