// Whether a screen fits its window.
import assert from "node:assert/strict";

/** As the browser's own setting for text size does. */
export async function doubleTextSize(page) {
  const session = await page.context().newCDPSession(page);
  await session.send("Page.setFontSizes", { fontSizes: { standard: 32, fixed: 26 } });
}

/** Elements that leave the window, or whose content leaves them without an ellipsis. */
const overflowing = (page) =>
  page.evaluate((width) => {
    function overflows(element) {
      const style = getComputedStyle(element);
      if (!element.checkVisibility({ visibilityProperty: true }) || style.clipPath !== "none") return false;
      if (element.matches("input, textarea") || element.parentElement.closest(".sr-only")) return false;
      const isCut = element.clientWidth > 0 && element.scrollWidth > element.clientWidth + 1;
      const { left, right } = element.getBoundingClientRect();
      const isOutside = style.display !== "inline" && (left < -1 || right > width + 1);
      return isOutside || (isCut && style.textOverflow !== "ellipsis");
    }
    return [...document.body.querySelectorAll(":not(svg *)")]
      .filter(overflows)
      .map((element) => `${element.localName}.${element.classList}: ${element.textContent.slice(0, 30)}`);
  }, page.viewportSize().width);

const isAccountLinkInReach = (page) =>
  page.locator(".account-link a").evaluate((link) => {
    const { left, right, top, height } = link.getBoundingClientRect();
    const isCovered = document.querySelector("dialog[open], .still-there") || top < 0;
    const hit = document.elementFromPoint((left + right) / 2, top + height / 2);
    return left >= 0 && right <= innerWidth + 1 && right - left >= 24 && Boolean(isCovered || link.contains(hit));
  });

export async function assertFits(page, screen) {
  assert.deepEqual(await overflowing(page), [], screen);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), page.viewportSize().width, screen);
  assert.ok(await isAccountLinkInReach(page), `the account link, on ${screen}`);
}
