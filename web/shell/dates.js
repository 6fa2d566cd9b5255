// How days and dates are written. Home has none.
import { duration, plural } from "./format.js";

export const DAY_MS = 86_400_000;

/** As `duration`, and in days once it is more than two. @param {number} ms */
export const longDuration = (ms) => (ms > 2 * DAY_MS ? plural(Math.round(ms / DAY_MS), "day") : duration(ms));

/** @param {number} at By the wall clock. */
export const dateAndTime = (at) => new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
