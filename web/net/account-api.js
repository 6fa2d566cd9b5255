// The HTTP calls for getting in, and for one's own account. Home does without them.
import { request, send } from "./api.js";

/** @import { Answer, Input } from "../../tests/api/request-types.ts" */
/** @typedef {Answer<"get", "/api/v1/site">} Site */
/** @typedef {Site["providers"][number]} Provider */
/** @typedef {Answer<"get", "/api/v1/me/account">} AccountDetails */
/** @typedef {Input<"post", "/api/v1/oidc/{provider}/start">["body"]} ProviderRequest */
/** @typedef {Input<"post", "/api/v1/oidc/{provider}/callback">["body"]} ProviderAnswer */
/** @typedef {string | undefined} Confirmation The password, or nothing after a fresh sign-in with a provider. */

// A call names its player, since another tab may have put another's token in the cookie.
export const accountApi = {
  site: () => request("get", "/api/v1/site", {}),
  guest: () => request("post", "/api/v1/guest", {}),
  /** @param {string} name @param {string} password */
  signUp: (name, password) => request("post", "/api/v1/sign-up", { body: { name, password } }),
  /** @param {string} name @param {string} password */
  signIn: (name, password) => request("post", "/api/v1/sign-in", { body: { name, password } }),
  /** @param {string} player @param {string} name @param {string} password */
  claim: (player, name, password) => request("post", "/api/v1/me/claim", { body: { player, name, password } }),
  /** @param {string} name @param {string} code @param {string} password */
  recover: (name, code, password) =>
    request("post", "/api/v1/recover", { body: { name, recovery_code: code, new_password: password } }),

  /** @param {string} provider @param {ProviderRequest} body */
  startWithProvider: (provider, body) =>
    request("post", "/api/v1/oidc/{provider}/start", { params: { provider }, body }),
  /** @param {string} provider @param {ProviderAnswer} body */
  finishWithProvider: (provider, body) =>
    request("post", "/api/v1/oidc/{provider}/callback", { params: { provider }, body }),
  /** @param {string | undefined} player The guest who becomes the account. @param {string} ticket @param {string} name */
  signUpWithTicket: (player, ticket, name) =>
    request("post", "/api/v1/oidc/sign-up", { body: { player, ticket, name } }),
  /** @param {string} player @param {string} provider @param {Confirmation} password */
  unlink: (player, provider, password) =>
    request("post", "/api/v1/me/unlink", { body: { player, provider, password } }),

  /** @param {string} as */
  details: (as) => request("get", "/api/v1/me/account", { query: { as } }),
  /** @param {string} player @param {string} name */
  changeName: (player, name) => request("post", "/api/v1/me/name", { body: { player, name } }),
  /** @param {string} player @param {Confirmation} password @param {string} replacement */
  changePassword: (player, password, replacement) =>
    request("post", "/api/v1/me/password", { body: { player, password, new_password: replacement } }),
  /** @param {string} player @param {Confirmation} password */
  makeRecoveryCode: (player, password) => request("post", "/api/v1/me/recovery-code", { body: { player, password } }),
  /** It has no time limit, since a long history takes long. @param {string} as */
  exportData: (as) => send("get", "/api/v1/me/export", { query: { as } }, null, (response) => response.blob()),
  /** @param {string} player */
  signOut: (player) => request("post", "/api/v1/sign-out", { body: { player } }),
  /** @param {string} player */
  signOutEverywhere: (player) => request("post", "/api/v1/me/sign-out-everywhere", { body: { player } }),
  /** @param {string} player @param {Confirmation} password */
  deleteAccount: (player, password) => request("post", "/api/v1/me/delete", { body: { player, password } }),

  /** @param {string} player @param {number} through */
  messagesSeen: (player, through) => request("post", "/api/v1/me/messages/seen", { body: { player, through } }),
  /** @param {string} as */
  blocks: (as) => request("get", "/api/v1/me/blocks", { query: { as } }),
  /** @param {string} as @param {string} name */
  block: (as, name) => request("put", "/api/v1/me/blocks/{name}", { params: { name }, query: { as } }),
  /** @param {string} as @param {string} name */
  unblock: (as, name) => request("delete", "/api/v1/me/blocks/{name}", { params: { name }, query: { as } }),
  /** @param {string} as @param {Input<"post", "/api/v1/reports">["body"]} body */
  report: (as, body) => request("post", "/api/v1/reports", { query: { as }, body }),
};
