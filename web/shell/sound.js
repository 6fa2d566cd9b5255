// Sounds, synthesised from a few decaying tones, and the setting that mutes them.
import { deviceStorage } from "./storage.js";

/** Each tone is [hertz, start, length], in seconds. */
const TONES = {
  pawn: [
    [520, 0, 0.07],
    [260, 0, 0.09],
  ],
  barricade: [
    [190, 0, 0.12],
    [300, 0.045, 0.08],
  ],
  refused: [[140, 0, 0.18]],
  start: [
    [440, 0, 0.25],
    [660, 0.12, 0.4],
  ],
  nudge: [
    [880, 0, 0.25],
    [660, 0.2, 0.25],
    [880, 0.4, 0.7],
  ],
  uncounted: [[440, 0, 0.5]],
  won: [
    [523, 0, 0.3],
    [659, 0.12, 0.3],
    [784, 0.24, 0.6],
  ],
  lost: [
    [392, 0, 0.35],
    [311, 0.18, 0.6],
  ],
};

/** @type {AudioContext | undefined} */
let audio;

export const muted = () => deviceStorage.get("muted") === true;

export function toggleMuted() {
  deviceStorage.set("muted", !muted());
  startAudio();
}

function startAudio() {
  if (muted()) return;
  audio ??= new AudioContext();
  // Safari also suspends it for a call, or in the background.
  if (audio.state !== "running") audio.resume().catch(() => {});
}

/** Safari plays only through a context that was started during a gesture, and a match is found outside one. */
export function startAudioOnGestures() {
  for (const gesture of ["click", "touchend", "keydown"]) addEventListener(gesture, startAudio, true);
}

/** @param {keyof typeof TONES} sound */
export function play(sound) {
  if (muted() || !audio) return;
  startAudio();
  for (const [frequency, start, length] of TONES[sound]) {
    const at = audio.currentTime + start;
    const tone = new OscillatorNode(audio, { frequency, type: "triangle" });
    const volume = new GainNode(audio, { gain: 0 });
    volume.gain.setValueAtTime(0, at).linearRampToValueAtTime(0.16, at + 0.004);
    volume.gain.exponentialRampToValueAtTime(0.001, at + length);
    tone.connect(volume).connect(audio.destination);
    tone.start(at);
    tone.stop(at + length);
  }
}

/** Also before the page's first gesture, as after a reload, if the browser allows that. @param {keyof typeof TONES} sound */
export function playUnasked(sound) {
  const askedAt = Date.now();
  startAudio();
  if (audio?.state === "running") return play(sound);
  // Where it does not, this ends only at the next gesture, which is too late for the sound.
  audio?.resume().then(
    () => Date.now() - askedAt < 1000 && play(sound),
    () => {},
  );
}
