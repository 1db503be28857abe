// The second half of a double click, or a key held down, was aimed at a page that the first has since changed.

const DOUBLE_TAP = { milliseconds: 300, pixels: 24 }; // not every browser counts taps

let last = null;
let echo = false;

/** Whether the click being handled repeats the one before. */
export const isEcho = () => echo;

/** Only a button marked `data-repeats` acts on an echo, and only on its own. */
export function ignoreEchoes() {
  let touching = false;
  const stop = (event) => (event.preventDefault(), event.stopPropagation());
  const onClick = (event) => {
    if (!event.isTrusted || event.detail === 0) return; // from a script or a key
    const { x, y, timeStamp } = event;
    const button = event.target.closest("button");
    const near = last && Math.hypot(x - last.x, y - last.y) < DOUBLE_TAP.pixels;
    echo = event.detail > 1 || (touching && near && timeStamp - last.timeStamp < DOUBLE_TAP.milliseconds);
    if (echo && button && !("repeats" in button.dataset && button.id === last?.id)) stop(event);
    last = { x, y, timeStamp, id: button?.id };
  };
  const onKey = (event) => {
    const presses = event.key === "Enter" || event.key === " ";
    if (event.repeat && presses && !event.target.closest("[data-repeats], textarea")) stop(event);
  };
  addEventListener("pointerdown", (event) => (touching = event.pointerType !== "mouse"), true);
  addEventListener("click", onClick, true);
  addEventListener("keydown", onKey, true);
}
