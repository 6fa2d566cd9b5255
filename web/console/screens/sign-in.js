// Stands in for any screen until somebody is signed in, so the address is kept.
import { h } from "../../ui/dom.js";
import { textField } from "../parts/fields.js";
import { form } from "../parts/form.js";
import { callout, fine, soft } from "../parts/layout.js";
import { session, signIn, signInWithToken, STORE_AWAY } from "../session.js";

/** @returns {import("../types.js").View} */
export function signInView() {
  const isStoreAway = session.note === STORE_AWAY;
  const focus = { autofocus: true, "aria-describedby": "why" };
  const name = textField("Name", {
    name: "name",
    autocomplete: "username",
    autocapitalize: "none",
    ...(!isStoreAway && focus),
  });
  const password = textField(
    "Password",
    { name: "password", type: "password", autocomplete: "current-password" },
    { codes: ["bad_credentials"] },
  );
  const token = textField("Token", { type: "password", ...(isStoreAway && focus) }, { codes: ["bad_credentials"] });
  const asStaff = form({
    fields: [name, password],
    label: "Sign in",
    isChange: false,
    send: () => signIn(name.value(), password.value()),
  });
  const withToken = form({
    fields: [token],
    label: "Use the token",
    kind: "",
    isChange: false,
    send: () => signInWithToken(token.value().trim()),
  });
  const about =
    "For the first role, and for when the store is away. This tab forgets it on a reload, and the audit log cannot name you.";
  const card = h(
    "div",
    { class: "card stack" },
    h("h1", {}, "Sign in"),
    h(
      "div",
      { id: "why" },
      session.note ? callout("", session.note) : soft("Use your game account. It needs a staff role."),
    ),
    asStaff.root,
    h(
      "details",
      { open: isStoreAway },
      h("summary", {}, "Use ops.token instead"),
      h("div", { class: "stack" }, fine(about), withToken.root),
    ),
  );
  return { title: "Sign in", root: h("div", { class: "page narrow" }, card) };
}
