// The summary of the rules, and the keys.

import { byId, fill, html } from "./dom.js";

const SHARED_KEYS = [
  ["Arrows", "Move about the board, once it has the focus"],
  ["Enter", "Play there"],
  ["[ ]", "One move back or forward"],
  ["U", "Undo"],
  ["A", "Analysis"],
];

export function showRules(kind) {
  const card = ({ title, text, figure }) => html("article", {}, figure(), html("h3", {}, title), html("p", {}, text));
  const key = ([name, meaning]) => html("div", {}, html("dt", {}, html("kbd", {}, name)), html("dd", {}, meaning));
  byId("rules-title").textContent = `How to play ${kind.title}`;
  fill(byId("rules-cards"), kind.rules.map(card));
  fill(byId("rules-keys"), [...SHARED_KEYS, ...kind.keys].map(key));
  byId("rules").showModal();
}

/** Keys that work anywhere on the page but in a dialog or a menu. Others go to what the player holds. */
export function listenForKeys(table, board) {
  const actions = {
    "[": () => table.step(-1),
    "]": () => table.step(1),
    u: () => table.undo(),
    a: () => byId("analyse").click(),
  };
  addEventListener("keydown", (event) => {
    const shortcut = (event.ctrlKey || event.metaKey || event.altKey) && !"[]".includes(event.key); // AltGr types these
    if (!table.game || shortcut || event.target.closest("dialog, select, textarea")) return;
    const key = event.key.toLowerCase();
    if (actions[key]) actions[key]();
    else board.hand.key(key, event.shiftKey);
  });
}
