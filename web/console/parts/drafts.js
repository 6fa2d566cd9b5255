// What was typed into forms, so that neither Escape, another screen nor a new sign-in loses it. In memory only.

/** By form, then by field. @type {Map<string, Map<string, string>>} */
const drafts = new Map();

export const forgetDrafts = () => drafts.clear();

/** Restores the form's named inputs, and returns a function that drops the draft. @param {HTMLFormElement} form @param {string} key */
export function keepDraft(form, key) {
  const inputs = [...form.querySelectorAll("input")].filter(({ name, type }) => name && type !== "password");
  for (const input of inputs) {
    const value = drafts.get(key)?.get(input.name);
    if (value === undefined) continue;
    if (input.type === "radio") input.checked = input.value === value;
    else input.value = value;
  }
  form.addEventListener("input", () => {
    const filled = inputs.filter(({ type, checked }) => type !== "radio" || checked);
    drafts.set(key, new Map(filled.map(({ name, value }) => [name, value])));
  });
  return () => void drafts.delete(key);
}
