// Offers to allow notifications. The browser is asked only on a press.
import { button, h, setText } from "../ui/dom.js";

/** @type {Record<NotificationPermission | "absent", string>} */
const TEXTS = {
  default: "If an opponent asks whether you are still there, a notification can reach you in another window.",
  granted: "Notifications are on. One comes only when an opponent asks whether you are still there.",
  denied: "Notifications are blocked for this site. Your browser's settings can allow them.",
  absent: "This browser has no notifications here. The sound and the tab's title still ask.",
};

const permission = () => ("Notification" in window && isSecureContext ? Notification.permission : "absent");

export const canOfferNotifications = () => permission() === "default";

export function notificationOffer() {
  const text = h("p", { class: "soft", role: "status" });
  const allow = button("Allow notifications", () => Notification.requestPermission().then(render));
  const row = h("div", { class: "row" }, allow);
  function render() {
    setText(text, TEXTS[permission()]);
    row.hidden = !canOfferNotifications();
  }
  render();
  return h("div", { class: "stack notification-offer" }, text, row);
}
