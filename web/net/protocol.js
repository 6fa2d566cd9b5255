// The server's types, generated from its OpenAPI document and message schemas. Only tsc reads this file.

/** @import * as server from "../../tests/api/server-types.ts" */
/** @typedef {server.ClientMessage} ClientMessage */
/** @typedef {server.ServerMessage} ServerMessage */
/** @typedef {server.AccountMessage} AccountMessage */
/** @typedef {server.Ban} Ban */
/** @typedef {server.Code} Code */
/** @typedef {server.League} League */
/** @typedef {server.Lobby} Lobby */
/** @typedef {server.Match} Match */
/** @typedef {server.Notice} Notice */
/** @typedef {server.Player} Player */
/** @typedef {server.Profile} Profile */
/** @typedef {server.Session} Session */
/** @typedef {server.Strikes} Strikes */
/** @typedef {server.Waiting} Waiting */
/** @typedef {server.ReportReason} ReportReason */
/** @typedef {server.Result} Result */
/** @typedef {server.Result["winner"]} Seat */

export {};
