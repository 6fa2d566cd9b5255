// A recovery code that the player has yet to save. The server tells it once, so the tab keeps it until then.
import { Emitter } from "../shell/emitter.js";
import { deviceStorage, onDeviceChange, tabStorage } from "../shell/storage.js";
import { session, sessionChanged } from "./session.js";

/** @typedef {{player: string, code: string}} UnsavedCode */

export const CODE_PATH = "/account/recovery-code";
const KEY = "recovery-code";
/** Holds only a time. A code on the device would outlast the tab, for whoever uses it next. */
const REPLACED_KEY = "recovery-code-replaced";

/** @type {Emitter<void>} */
export const unsavedCodeChanged = new Emitter();

const stored = () => /** @type {UnsavedCode | null} */ (tabStorage.get(KEY));

export const unsavedCode = () => (stored()?.player === session.player?.id ? stored()?.code : undefined);

/** @param {UnsavedCode | null} unsaved */
export function setUnsavedCode(unsaved) {
  tabStorage.set(KEY, unsaved);
  if (unsaved) deviceStorage.set(REPLACED_KEY, Date.now());
  unsavedCodeChanged.emit();
}

onDeviceChange(REPLACED_KEY, () => setUnsavedCode(null));
sessionChanged.on(() => session.isLoaded && stored() && !unsavedCode() && setUnsavedCode(null));
