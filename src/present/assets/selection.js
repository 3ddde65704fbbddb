// Picks out points, and tells what they are made of.
function isInside([x, y], outline) {
  let inside = false;
  outline.forEach(([x1, y1], place) => {
    const [x0, y0] = outline.at(place - 1);
    if (y0 > y !== y1 > y && x < x0 + (y - y0) / (y1 - y0) * (x1 - x0)) inside = !inside;
  });
  return inside;
}

function makeUp(points, colouring) {
  const counts = colouring.groups.map(() => 0);
  for (const point of points) ++counts[colouring.styleOf(point)];
  const largest = [...counts.keys()].filter(group => counts[group]).sort((one, other) => counts[other] - counts[one]).slice(0, 5);
  const parts = largest.map(group => `\u2068${colouring.groups[group].name}\u2069 ${Math.round(100 * counts[group] / points.length)}%`);
  return make('p', {}, make('b', {}, `${colouring.title}: `), parts.join(', '));
}

// As the atlas ranks markers: by the effect, times the part of the level that the other rows lack.
function scoreOf(bin, chosen, count) {
  const bytes = bin.packed(), full = bytes.length === pointCount, sums = [0, 0], squares = [0, 0];
  for (let i = 0, point = 0; i < bytes.length; i += full ? 1 : 2) {
    const side = chosen[full ? i : point += bytes[i]], level = bytes[full ? i : i + 1];
    sums[side] += level;
    squares[side] += level * level;
  }
  const sizes = [pointCount - count, count], [outside, inside] = sums.map((sum, side) => sum / sizes[side]);
  const spread = Math.sqrt(Math.max(squares[0] / sizes[0] - outside ** 2 + squares[1] / sizes[1] - inside ** 2, 0) / 2);
  return inside > outside ? (inside - outside) ** 2 / inside / Math.max(spread, 0.05 * inside) : 0;
}

function leadingBins(chosen, count) {
  const scored = bins.map(bin => [scoreOf(bin, chosen, count), bin]).filter(([score]) => score > 0);
  const leading = scored.sort((one, other) => other[0] - one[0]).slice(0, 10).map(([, bin]) => bin);
  return make('p', {}, make('b', {}, 'Leading bins, of those that this page holds: '),
              ...leading.flatMap(bin => [make('button', {onclick: () => colourByBin(bin)}, withoutChecksum(bin.name)), ' ']));
}

function select(isChosen) {
  const chosen = Uint8Array.from(view.x.keys(), isChosen), points = [...chosen.keys()].filter(point => chosen[point]);
  const panel = byId('selection'), all = look.sizes.reduce((sum, size) => sum + size);
  map.selection = points.length ? chosen : null;
  panel.hidden = !points.length;
  byId('lasso').ariaPressed = 'false';
  map.repaint();
  if (!points.length) return;
  const lines = points.map(point => [view.rows[point], ...(view.names ? [view.names[point]] : [])]);
  panel.replaceChildren(
    make('p', {}, make('b', {}, `${written(points.length)} rows are selected`), all > pointCount ? ', of the sample that the map shows. ' : '. ',
         make('button', {id: 'save-rows', onclick: () => saveTable('selection.csv', [['row', ...(view.names ? ['sample'] : [])], ...lines])}, 'Save selection.csv'),
         ' ', make('button', {onclick: () => select(() => false)}, 'Clear'), ' Any command takes it back with ', make('code', {}, '--rows selection.csv'), '.'),
    ...splittings.slice(0, 8).map(({make}) => makeUp(points, make())), leadingBins(chosen, points.length));
}

function selectWithin(outline) {
  select(point => (place => place !== null && isInside(place, outline))(map.placeOf(point)));
}

byId('lasso').onclick = ({target}) => { target.ariaPressed = `${target.ariaPressed !== 'true'}`; };
byId('select-view').onclick = () => select(point => map.placeOf(point) !== null && (map.picked < 0 || map.colouring.styleOf(point) === map.picked));
