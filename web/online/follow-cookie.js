// Catches up with a sign-in or sign-out that a refused request has revealed.
import { ApiError } from "../net/api.js";
import { refreshSoon } from "./session.js";

/** For `catch`, on a request that names its account. @param {unknown} error @returns {never} */
export function followCookie(error) {
  if (error instanceof ApiError && (error.code === "wrong_account" || error.code === "sign_in_required")) refreshSoon();
  throw error;
}
