// The times of one turn: when the waiting seat may nudge or walk away, and when a nudge runs out.

/** @import { Waiting } from "../net/protocol.js" */

/** Of the least gap between two nudges, the share that is trusted. The rest allows for a slow network. */
const TRUSTED_GAP = 0.8;

/** @param {number | null | undefined} ms */
const fromNow = (ms) => (ms == null ? null : Date.now() + ms);

/** Times are by the wall clock, which also runs while the device sleeps. Null is off, or not known. */
export class TurnWait {
  /** @type {number | null} */
  nudgeAt = null;
  /** @type {number | null} */
  walkAwayAt = null;
  /** The unanswered nudge, which is the same object for as long as it is the same nudge. @type {{endsAt: number} | null} */
  nudge = null;
  /** Whether a nudge has been answered on this turn. */
  wasAnswered = false;
  /** @type {number | null} */
  nudgeAfterMs = null;
  /** @type {number | null} */
  walkAwayAfterMs = null;

  /** @param {Waiting | null | undefined} waiting From a `state`. An older node gives none. */
  follow(waiting) {
    this.nudgeAfterMs = waiting?.nudge_after_ms ?? null;
    this.walkAwayAfterMs = waiting?.walk_away_after_ms ?? null;
    this.setNudge(waiting?.forfeit_in_ms ?? null, true);
    this.nudgeAt = fromNow(waiting?.nudge_in_ms);
    this.walkAwayAt = fromNow(waiting?.walk_away_in_ms);
  }

  startTurn() {
    this.nudge = null;
    this.wasAnswered = false;
    this.nudgeAt = fromNow(this.nudgeAfterMs);
    this.walkAwayAt = fromNow(this.walkAwayAfterMs);
  }

  /**
   * @param {number | null} forfeitInMs
   * @param {boolean} mayHaveMissed Whether this tab may have missed the end of one nudge and the start of the next. The
   *   next ends at least `nudgeAfterMs` later, so one that ends sooner is the same.
   */
  setNudge(forfeitInMs, mayHaveMissed) {
    const { nudge } = this;
    const endsAt = fromNow(forfeitInMs);
    if (endsAt === null) {
      if (nudge) Object.assign(this, { nudge: null, wasAnswered: true, nudgeAt: fromNow(this.nudgeAfterMs) });
    } else if (nudge && (!mayHaveMissed || endsAt - nudge.endsAt < TRUSTED_GAP * (this.nudgeAfterMs ?? 0))) {
      nudge.endsAt = endsAt;
    } else this.nudge = { endsAt };
  }
}
