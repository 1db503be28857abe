// What the players are called. A name belongs to the moves that were made under it, not to the seat.

/** The author of a move that was made at this screen. Any other author is a name. */
export const PERSON = true;

const STEERING = /[\u202a-\u202e\u2066-\u2069]/g;
const RIGHT_TO_LEFT = /[\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

export const occupant = ({ agent, name }) => agent ?? name ?? PERSON;

/** For a record: all who have moved in each seat. */
export function credits({ players, starters, authors, movers, result }) {
  const bySeat = players.map((player, seat) => {
    const own = movers.flatMap((mover, index) => (mover === seat ? [authors[index] ?? starters[seat]] : []));
    return own.length ? own : [result ? starters[seat] : occupant(player)];
  });
  return named(bySeat).map((names) => names.join(" and "));
}

/** For the page: who holds each seat, or once the game is over, who played it. */
export function shownNames(game, over) {
  const own = over ? credits(game) : named(game.players.map((player) => [occupant(player)])).flat();
  const names = own.map(displayed);
  return names[0] === names[1] ? names.map((name, seat) => `${name} ${seat + 1}`) : names;
}

/** A checkpoint's steps come first, since a menu cuts off the end. Right-to-left text is kept from its neighbours. */
export function displayed(name) {
  const plain = name.replace(STEERING, "").replace(/^(search:\d+:)?(.+)[/\\]checkpoints[/\\]step_(\d+)\.safetensors$/, bySteps);
  return RIGHT_TO_LEFT.test(plain) ? `\u2068${plain}\u2069` : plain;
}

const bySteps = (_, search, run, steps) => `${search ?? ""}${Number(steps).toLocaleString("en")} steps of ${run}`;

/** Who won and how, as in "You win, 30 to 29". `what` is what was won, if that needs saying. */
export function verdict({ winner, scores, reason }, names, what = "") {
  if (winner === null) return `A draw, ${scores.join(" to ")}`;
  const how = { concede: " by concession", forfeit: " by forfeit" }[reason] ?? `, ${scores[winner]} to ${scores[1 - winner]}`;
  const plural = names[winner] === "You" || names[winner].includes(" and ");
  return `${names[winner]} ${plural ? "win" : "wins"}${what && ` ${what}`}${how}`;
}

function named(bySeat) {
  const alone = bySeat.filter((authors) => authors.includes(PERSON)).length === 1;
  return bySeat.map((authors, seat) => {
    const person = authors.map((each) => `${each}`.match(/(?:^| and )(You|Player \d)(?:$| and )/)?.[1]).find(Boolean) ?? (alone ? "You" : `Player ${seat + 1}`);
    return [...new Set(authors.flatMap((author) => (author === PERSON ? person : author.split(" and "))))];
  });
}
