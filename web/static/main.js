// Starts the page, and draws it again whenever the table changes.

import { Analysis } from "./analysis.js";
import { ask } from "./api.js";
import { Board } from "./board.js";
import { byId, html, say } from "./dom.js";
import { listenForKeys, showRules } from "./help.js";
import { History } from "./history.js";
import { freshSeed, NewGame } from "./new_game.js";
import { Players } from "./players.js";
import { Records } from "./records.js";
import { Storage } from "./storage.js";
import { Table } from "./table.js";

/** A kind of game: what the server says of it, joined to its own module in games/. */
async function loadKind(game) {
  const module = await import(`./games/${game.name}/index.js`);
  document.head.append(html("link", { rel: "stylesheet", href: `games/${game.name}/style.css` }));
  const players = (agent) =>
    [0, 1].map((seat) => ({ agent: seat === module.FIRST_TO_PLAY ? null : agent, name: null }));
  const options = { ...game.options, ...module.PREFERRED_OPTIONS };
  return [game.name, { ...game, ...module, options, players }];
}

async function start() {
  const setup = await ask("setup");
  const loaded = await Promise.allSettled(setup.games.map(loadKind)); // one game's broken page spoils no other's
  for (const { reason } of loaded) if (reason) console.error(reason);
  const kinds = Object.fromEntries(loaded.flatMap(({ value }) => (value ? [value] : [])));
  if (!kinds[setup.game]) throw new Error(`The page of ${setup.game} didn't load. Check its index.js.`);
  const storage = new Storage(setup.launch);
  const table = new Table();
  const board = new Board(table);
  const players = new Players(table, new NewGame(table, kinds));
  const history = new History(table);
  const records = new Records(table, storage, setup);
  const analysis = new Analysis(table, storage, showBoard);
  const kind = () => kinds[table.game.game];

  function showBoard() {
    board.show(kind(), analysis.show(kind()));
  }

  function show() {
    say(byId("notice"), table.notice);
    if (!table.game) return;
    storage.keep("game", table.game);
    document.title = `${kind().title} · chaoszoo`;
    say(byId("title"), kind().title);
    players.show(kind());
    history.show();
    records.show();
    showBoard();
    document.querySelector("main").ariaBusy = table.busy;
  }

  table.addEventListener("change", show);
  table.addEventListener("busy", () => (document.querySelector("main").ariaBusy = true));
  byId("show-rules").onclick = () => showRules(kind());
  byId("notice").onclick = () => table.tell("");
  for (const button of document.querySelectorAll("[data-close]"))
    button.onclick = () => button.closest("dialog").close();
  listenForKeys(table, board);

  const kept = storage.recall("game");
  if (kinds[kept?.game]) await table.open(kept);
  if (table.game) return;
  if (setup.records.length) return records.open(setup.number);
  const first = kinds[setup.game];
  const options = { ...first.options, ...setup.options };
  await table.open({ game: first.name, options, seed: freshSeed(), players: first.players(setup.opponent) });
}

start().catch((error) => say(byId("status"), error.message));
