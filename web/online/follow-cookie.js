// Catches up with a sign-in, a sign-out or a claim that a refused request has revealed.
import { ApiError } from "../net/api.js";
import { refreshSoon } from "./session.js";

/** @type {import("../net/api.js").ErrorCode[]} */
const OUT_OF_DATE = ["wrong_account", "sign_in_required", "not_a_guest"];

/** For `catch`, on a request that names its account. @param {unknown} error @returns {never} */
export function followCookie(error) {
  if (error instanceof ApiError && OUT_OF_DATE.includes(error.code)) refreshSoon();
  throw error;
}
