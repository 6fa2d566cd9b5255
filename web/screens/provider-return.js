// Where a provider sends the browser back to. It finishes the sign-in, the link or the confirmation, or says why not.
import { enter } from "../account/enter.js";
import { firstNamePage } from "../account/first-name.js";
import { goOn, safeRedirect } from "../account/next.js";
import { lastAttempt, providerButtons } from "../account/providers.js";
import { loadWaysIn } from "../account/site.js";
import { accountApi } from "../net/account-api.js";
import { ApiError, isTemporary } from "../net/api.js";
import { followCookie } from "../online/follow-cookie.js";
import { currentPlayer, refresh, session } from "../online/session.js";
import { failureText } from "../shell/format.js";
import { announce, messagePage, toast } from "../shell/page.js";
import { navigate, notFound, replaceUrl, showAgain, withNext } from "../shell/router.js";
import { linkButton } from "../ui/dom.js";

/** @import { Attempt } from "../account/providers.js" */
/** @import { ProviderAnswer } from "../net/account-api.js" */
/** @typedef {{code: string, message: string}} Failure */
/** @typedef {{ticket?: string, failure?: Failure, next?: string}} Progress What a reload or Back returns to. */

/** @type {Failure} */
const INTERRUPTED = { code: "sign_in_failed", message: "It was interrupted, or is over. Start it again." };
const TITLES = { sign_in: "You are not signed in", link: "Nothing was linked", confirm: "That did not confirm you" };

const isMember = () => Boolean(session.player && !session.player.guest);

/** @param {Attempt} attempt @param {Failure} failure @param {AbortSignal} signal */
function failurePage({ provider, purpose, next }, failure, signal) {
  const title = failure.code === "provider_unavailable" ? `${provider.label} is not answering` : TITLES[purpose];
  // A link starts from Account, which asks for the password.
  const mayRepeat = failure.code !== "banned" && (purpose === "sign_in" ? !isMember() : purpose === "confirm");
  announce(`${title}. ${failureText(failure)}`);
  const page = messagePage(
    title,
    failureText(failure),
    isMember()
      ? linkButton("Back to Account", "/account")
      : linkButton("Sign in another way", withNext("/sign-in", next)),
  );
  if (mayRepeat) page.querySelector(".row")?.before(providerButtons([provider], { purpose, next }, signal, "primary"));
  return page;
}

/**
 * Sends the provider's answer, which works once, and leads on.
 * @param {Attempt} attempt @param {ProviderAnswer} answer @param {Progress} progress @param {AbortSignal} signal
 */
async function finish({ provider, purpose, next }, answer, progress, signal) {
  const wasMember = isMember();
  try {
    const result = await accountApi.finishWithProvider(provider.id, answer).catch(followCookie);
    // Another tab may have started it.
    progress.next = safeRedirect(lastAttempt(provider.id)?.next ?? result.next);
    if (result.outcome === "signed_in") return await enter(result, progress.next, signal);
    if (result.outcome === "needs_name") progress.ticket = result.ticket;
    else {
      toast(result.outcome === "linked" ? `${provider.label} is linked.` : "Thank you. You can go on now.");
      if (!signal.aborted) goOn(progress.next);
    }
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    progress.failure = { code: error.code, message: error.message };
    // The cookie may have arrived without the rest of the answer.
    if (isTemporary(error)) await refresh().catch(() => {});
    if (purpose === "sign_in" && !wasMember && isMember() && !signal.aborted) goOn(next);
  }
  if (!signal.aborted) showAgain();
}

/** @type {import("../shell/router.js").Screen} */
export default async function providerReturn({ path, param: id, query, signal, memory }) {
  // The session comes first, or its answer could undo the sign-in's.
  await currentPlayer();
  const started = lastAttempt(id);
  const provider = started?.provider ?? (await loadWaysIn()).providers.find((each) => each.id === id);
  if (signal.aborted) return null;
  if (!provider) return notFound();
  const progress = /** @type {Progress} */ (memory);
  /** @type {Attempt} */
  const attempt = {
    provider,
    purpose: started?.purpose ?? "sign_in",
    next: safeRedirect(progress.next ?? started?.next),
  };

  if (["state", "code", "error"].some((name) => query.has(name))) {
    // Neither the history nor a copied address may hold the code.
    replaceUrl(path);
    const [code, error, iss] = ["code", "error", "iss"].map((name) => query.get(name) ?? undefined);
    finish(attempt, { state: query.get("state") ?? "", code, error, iss }, progress, signal);
    return messagePage("One moment", `Checking with ${provider.label}…`);
  }
  if (isMember() && (attempt.purpose === "sign_in" || !progress.failure)) {
    if (progress.failure) toast("That sign-in is over, and you are signed in already.");
    return navigate(attempt.next, { replace: true, navigation: "history" });
  }
  if (progress.failure || !progress.ticket) return failurePage(attempt, progress.failure ?? INTERRUPTED, signal);

  /** @param {Failure} refusal */
  function ticketEnded({ code, message }) {
    progress.failure = { code, message };
    if (!signal.aborted) showAgain();
  }
  return firstNamePage(attempt, progress.ticket, ticketEnded, signal);
}
