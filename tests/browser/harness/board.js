// Reads and plays a board as a person does: by what is drawn, at points on the screen.

/** Where an address is on the screen, worked out from the coordinates printed on the frame. */
export function pointOf(scope, address) {
  return scope.locator(".board").evaluate((board, address) => {
    board.scrollIntoView({ block: "nearest" });
    const middle = (label) => {
      const box = [...board.querySelectorAll("text")]
        .find((text) => text.textContent === label)
        .getBoundingClientRect();
      return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
    };
    const [file, rank, direction] = address;
    const [x, y] = [middle(file).x, middle(rank).y];
    if (!direction) return { x, y };
    const [nextX, nextY] = [middle(String.fromCharCode(file.charCodeAt(0) + 1)).x, middle(String(+rank + 1)).y];
    // In the groove, a little way along it from the barricade's middle.
    const [across, along] = direction === "h" ? [0.25, 0.5] : [0.5, 0.25];
    return { x: x + (nextX - x) * across, y: y + (nextY - y) * along };
  }, address);
}

export const myTurn = (scope) => scope.locator(".board.active").waitFor();

/** Waits until the action list holds exactly these. */
export const listed = (page, actions) =>
  page.waitForFunction(
    (wanted) =>
      [...document.querySelectorAll(".action-list button")].map((each) => each.textContent).join(" ") === wanted,
    actions.join(" "),
  );

export const pawnAt = (scope, seat, address) =>
  scope.locator(`.board .pawn.seat-${seat}[data-address=${address}]`).waitFor();

export async function click(page, address, scope = page) {
  await myTurn(scope);
  const { x, y } = await pointOf(scope, address);
  await page.mouse.click(x, y);
}

export async function tap(page, address) {
  const { x, y } = await pointOf(page, address);
  await page.touchscreen.tap(x, y);
}

export async function type(page, address) {
  await myTurn(page);
  await page.keyboard.type(`${address}\n`);
}
