// The field for a player's name.
import { field } from "../shell/form.js";
import { tabStorage } from "../shell/storage.js";

const ATTRIBUTES = { name: "name", autocomplete: "username", autocapitalize: "none", spellcheck: "false" };

/** @type {Parameters<typeof field>[2]} */
const ABOUT_A_NEW_NAME = { hint: "2 to 20 letters or digits, _ or -.", codes: ["invalid_name", "name_taken"] };

export const changedNameField = () =>
  field("New name", { ...ATTRIBUTES, name: "new_name", autocomplete: "off" }, ABOUT_A_NEW_NAME);

/** The first field of a way in. What is typed survives a change between those forms, and a reload. @param {{isNew: boolean}} use */
export function nameField({ isNew }) {
  const name = field("Name", { ...ATTRIBUTES, "data-focus": true }, isNew ? ABOUT_A_NEW_NAME : {});
  name.input.value = String(tabStorage.get("typed-name") ?? "");
  name.input.addEventListener("input", () => tabStorage.set("typed-name", name.input.value));
  return name;
}

export const forgetTypedName = () => tabStorage.set("typed-name", null);
