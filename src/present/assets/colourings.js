// The ways to colour the map. Each has a title, and make(), which gives:
//   styleOf(point): an index into styles, or -1 for grey;   describe(point): a line for the tip;
//   and either groups, for a legend of categories, or ends, for a scale.
const view = JSON.parse(document.getElementById('view').textContent);
const look = JSON.parse(document.getElementById('look').textContent);
const pointCount = view.x.length;
const rampSteps = 32;
const clusterNames = look.sizes.map((_, cluster) => view.cluster_names?.[cluster] ?? '');

function bytesOf(base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; ++i) bytes[i] = text.charCodeAt(i);
  return bytes;
}

const floatsOf = base64 => new Float32Array(bytesOf(base64).buffer);

// Codes are stored plus 1, in one byte or in two.
function codesOf(base64) {
  const bytes = bytesOf(base64);
  return Int32Array.from(bytes.length === pointCount ? bytes : new Uint16Array(bytes.buffer), code => code - 1);
}

const written = number => number.toLocaleString('en', Math.abs(number) >= 1000 ? {maximumFractionDigits: 0}
                                                                              : {maximumSignificantDigits: 3});
const withoutChecksum = name => name.replace(/^([0-9a-f]{6})[0-9a-f]{26,}/, '$1…');

const shortened = (name, most) => [...name].length > most ? `${[...name].slice(0, most - 1).join('')}…` : name;

const groupStyle = group => ({
  colour: look.palette[group % look.palette.length],
  shape: look.shapes[Math.floor(group / look.palette.length) % look.shapes.length],
});

const rampStyles = Array.from({length: rampSteps}, (_, step) => {
  const place = step / (rampSteps - 1) * (look.ramp.length - 1), below = Math.min(Math.floor(place), look.ramp.length - 2);
  const channel = (stop, at) => parseInt(look.ramp[stop].slice(at, at + 2), 16);
  const mixed = [1, 3, 5].map(at => channel(below, at) + (place - below) * (channel(below + 1, at) - channel(below, at)));
  return {colour: `rgb(${mixed.map(Math.round)})`, shape: look.shapes[0]};
});

const rampStep = level => Math.round(Math.min(Math.max(level, 0), 1) * (rampSteps - 1));

function byGroup(title, codes, groups, numbered) {
  return {
    title, groups, numbered, styles: groups.map((_, group) => groupStyle(group)),
    styleOf: point => codes[point],
    describe: point => `${title}: ${codes[point] < 0 ? 'missing' : groups[codes[point]].name}`,
  };
}

// The scale leaves out a percent at each end, so that a few far values do not flatten it.
function byNumber(title, values, transform = value => value) {
  const sorted = values.filter(Number.isFinite).sort(), spare = Math.floor(sorted.length / 100);
  let [low, high] = [sorted[spare] ?? 0, sorted.at(-1 - spare) ?? 0];
  if (low === high && sorted.length) [low, high] = [sorted[0], sorted.at(-1)];
  const span = transform(high) - transform(low);
  return {
    title, styles: rampStyles, ends: [written(low), written(high)], grey: sorted.length < pointCount && 'Grey rows have no value.',
    styleOf: point => Number.isFinite(values[point]) ? rampStep((transform(values[point]) - transform(low)) / span || 0) : -1,
    describe: point => `${title}: ${Number.isFinite(values[point]) ? written(values[point]) : 'missing'}`,
  };
}

// The levels of one of the bins that are not markers of the first rank.
function unpacked(bytes) {
  if (bytes.length === pointCount) return bytes;
  const levels = new Uint8Array(pointCount);
  for (let i = 0, point = 0; i < bytes.length; i += 2) levels[point += bytes[i]] = bytes[i + 1];
  return levels;
}

function otherBins({places, names, top_shares, ends, levels}) {
  const [bins, stops] = [places, ends].map(text => new Uint32Array(bytesOf(text).buffer)), tops = floatsOf(top_shares);
  let all = null;
  const packed = place => (all ??= bytesOf(levels)).subarray(stops[place - 1] ?? 0, stops[place]);
  return names.map((name, place) => ({bin: bins[place], name, top_share: tops[place], packed: () => packed(place)}));
}

// Every bin whose levels this page holds.
const bins = [...view.markers.map(marker => ({...marker, packed: () => bytesOf(marker.levels)})), ...(view.bins ? otherBins(view.bins) : [])];

function byMarker(marker) {
  const levels = unpacked(marker.packed()), share = level => `${written(+(100 * marker.top_share * (level / 255) ** 2).toPrecision(2))}%`;
const amount = level => level ? `${level === 255 ? 'at least' : 'about'} ${share(level)} of the row` : 'absent';
  return {
    title: withoutChecksum(marker.name), styles: rampStyles, ends: ['a trace', `${share(255)} of the row`], grey: 'Grey rows do not hold it.',
    styleOf: point => levels[point] ? rampStep(levels[point] / 255) : -1,
    describe: point => `${withoutChecksum(marker.name)}: ${amount(levels[point])}`,
  };
}

function byCluster() {
  const markersOf = cluster => view.markers.filter(marker => marker.cluster === cluster).slice(0, 2);
  return byGroup('cluster', view.clusters, look.sizes.map((size, cluster) => ({
    name: `${cluster}`, size,
    detail: clusterNames[cluster] || markersOf(cluster).map(marker => withoutChecksum(marker.name)).join(', '),
  })), true);
}

const byColumn = column => column.numbers !== undefined
  ? byNumber(column.name, floatsOf(column.numbers))
  : byGroup(column.name, codesOf(column.codes), column.categories.map((name, code) => ({name, size: column.sizes[code]})));

const byAlternative = ({count, codes}) =>
  byGroup(`with ${count} clusters`, codesOf(codes), Array.from({length: count}, (_, cluster) => ({name: `${cluster}`})), true);

const byLevel = ({paths, codes}) => byGroup('path', codesOf(codes), paths.map(name => ({name})), true);

const colourings = [
  {key: 'cluster', title: 'Cluster', make: byCluster},
  {key: 'total', title: 'Row total', make: () => byNumber('row total', floatsOf(view.totals), Math.log)},
  ...Object.entries({bins_in_use: 'Bins in use', mito_percent: 'Mitochondrial percent'}).filter(([key]) => view.quality?.[key])
    .map(([key, title]) => ({key, title, make: () => byNumber(title.toLowerCase(), floatsOf(view.quality[key]))})),
  ...view.columns.filter(column => column.name !== undefined).map((column, place) => (
    {key: `column-${place}`, heading: 'Labels and metadata', title: column.name, make: () => byColumn(column)})),
  ...(view.levels?.length > 1 ? view.levels : []).map((level, depth) => (
    {key: `level-${depth}`, heading: 'Levels of the tree', title: `Level ${depth + 1}, with ${level.paths.length} groups`, make: () => byLevel(level)})),
  ...view.alternatives.map(split => (
    {key: `count-${split.count}`, heading: 'Numbers of clusters', title: `${split.count} clusters`, make: () => byAlternative(split)})),
  ...bins.slice(0, view.markers.length).sort((one, other) => one.cluster - other.cluster).map(marker => (
    {key: `bin-${marker.bin}`, heading: `Markers of cluster ${marker.cluster}`, title: withoutChecksum(marker.name), make: () => byMarker(marker)})),
];

// The colourings with few enough groups to give each a map of its own.
const mostFacets = 16;
const splittings = [
  ...(look.sizes.length > 1 ? [{title: 'Cluster', make: byCluster}] : []),
  ...view.columns.filter(column => column.categories?.length > 1).map(column => ({title: column.name, make: () => byColumn(column)})),
];

function principalCoordinates({x, y, variance_shares}) {
  const [left, bottom] = [Math.min(...x), Math.min(...y)], side = Math.max(Math.max(...x) - left, Math.max(...y) - bottom) || 1;
  const [first, second] = variance_shares.map(share => Math.round(100 * share));
  return {
    title: 'Principal coordinates', x: x.map(value => 9999 * (value - left) / side), y: y.map(value => 9999 * (value - bottom) / side),
    caption: `Across: the first principal coordinate, with ${first}% of the variance. Up: the second, with ${second}%.`,
  };
}

const layouts = [{title: 'Map', x: view.x, y: view.y}, ...(view.small ? [principalCoordinates(view.small)] : [])];
