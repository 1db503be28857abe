// Names of places, as the notation writes them: a letter for the column and a number for the row.

export const columnName = (col) => String.fromCharCode(97 + col);

export function locate(place, width) {
  const [row, col] = [Math.floor(place / width), place % width];
  return { place, row, col, name: `${columnName(col)}${row + 1}` };
}
