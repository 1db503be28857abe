// Enlarging a board whose cells are too small to aim at. It then scrolls within its frame.

import { byId } from "./dom.js";

const CELL = 100; // units of a board's drawing
const [SMALL, ENLARGED] = [34, 48]; // pixels across a cell

export class Zoom {
  #on = false;

  constructor() {
    byId("zoom").onclick = () => {
      this.#on = !this.#on;
      this.fit();
      const frame = byId("frame");
      frame.scrollTo((frame.scrollWidth - frame.clientWidth) / 2, (frame.scrollHeight - frame.clientHeight) / 2);
      this.follow();
    };
    new ResizeObserver(() => this.fit()).observe(byId("frame"));
  }

  fit() {
    const [frame, board] = [byId("frame"), byId("board")];
    const { width, height } = board.viewBox.baseVal ?? {};
    if (!width) return;
    const small = CELL * Math.min(frame.offsetWidth / width, frame.offsetHeight / height) < SMALL;
    this.#on &&= small;
    Object.assign(byId("zoom"), { hidden: !small, ariaPressed: this.#on });
    for (const [side, units] of Object.entries({ width, height }))
      board.style[side] = this.#on ? `${(units * ENLARGED) / CELL}px` : "";
  }

  follow() {
    if (this.#on) document.querySelector(".cursor")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }
}
