// Times, in the operator's zone.
import { h } from "../../ui/dom.js";

const DATE = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium" });
const CLOCK = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });
const OFFSET = new Intl.DateTimeFormat("en-GB", { timeZoneName: "longOffset" });

/** @param {number} at */
export const clockText = (at) => CLOCK.format(at);
/** @param {number} at */
export const dateText = (at) => `${DATE.format(at)}, ${clockText(at)}`;
/** @param {number} at */
const utcText = (at) => `${new Date(at).toISOString().slice(0, 19).replace("T", " ")} UTC`;

/** @param {number} at */
export function offsetText(at) {
  const name = OFFSET.formatToParts(at).find(({ type }) => type === "timeZoneName");
  return name?.value.replace("GMT", "UTC").replace("+00:00", "") ?? "";
}

export function zoneText() {
  const { timeZone } = DATE.resolvedOptions();
  return timeZone === "UTC" ? timeZone : `${timeZone} (${offsetText(Date.now())})`;
}

/** Logs are in UTC, which the tooltip gives. @param {number} at @param {(at: number) => string} [format] */
export const time = (at, format = dateText) =>
  h("time", { datetime: new Date(at).toISOString(), title: utcText(at) }, format(at));

/** More exact than the game's `duration`, since a dispute may turn on a second. @param {number} ms */
export function elapsed(ms) {
  if (ms < 9950) return `${(Math.max(0, ms) / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}
