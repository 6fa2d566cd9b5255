// Whether the screen on show is sound.
import assert from "node:assert/strict";
import { join } from "node:path";
import axe from "axe-core";
import { DESK, SMALL_PHONE } from "./browser.js";
import { assertFits } from "./layout.js";

/** The screen fits its window and passes axe. With SCREENSHOTS set to a folder, it also saves pictures. */
export async function inspect(page, screen) {
  // Presses are held for a moment after a banner has come or gone.
  await page.waitForFunction(() => !document.getAnimations().length);
  await assertFits(page, screen);
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
  const findings = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  assert.deepEqual(findings, [], screen);
  if (!process.env.SCREENSHOTS) return;
  const own = page.viewportSize();
  for (const viewport of [DESK.viewport, SMALL_PHONE.viewport]) {
    await page.setViewportSize(viewport);
    for (const colorScheme of ["dark", "light"]) {
      await page.emulateMedia({ colorScheme });
      await page.locator(`html[data-theme=${colorScheme}]`).waitFor();
      const path = join(process.env.SCREENSHOTS, `${screen}-${viewport.width}-${colorScheme}.png`);
      await page.screenshot({ path, fullPage: !(await page.getByRole("dialog").count()) });
    }
  }
  await page.setViewportSize(own);
}
