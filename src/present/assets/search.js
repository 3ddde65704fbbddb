// Finds a bin by part of its name. For one whose levels the page lacks, it says how to add them.
function findBins(text) {
  const wanted = text.trim().toLowerCase(), mostFound = 8;
  if (!wanted) return [];
  const all = [...bins, ...(view.bins?.others ?? []).map(name => ({name}))];
  const fit = ({name}) => [name.toLowerCase() === wanted, name.toLowerCase().startsWith(wanted), true].indexOf(true);
  return all.filter(({name}) => name.toLowerCase().includes(wanted)).sort((one, other) => fit(one) - fit(other)).slice(0, mostFound);
}

function howToAdd(name) {
  const quoted = /^[\w.][\w.:-]*$/.test(name) ? name : `'${name.replaceAll("'", "'\\''")}'`;
  return make('p', {}, 'This page has no room for it. Repeat your ', make('code', {}, 'aitch atlas'), ' command with ',
              make('code', {}, `--show-bins ${quoted}`), ', which only makes the report again.');
}

function showBin(bin) {
  byId('found').replaceChildren(bin.packed ? '' : howToAdd(bin.name));
  if (bin.packed) colourByBin(bin);
}

byId('search').oninput = ({target: {value}}) => {
  const found = findBins(value).map(bin => make('button', {onclick: () => showBin(bin)}, withoutChecksum(bin.name)));
  const nothing = view.bins?.all_named ? make('p', {}, 'No row holds a bin of that name.') : howToAdd(value.trim());
  byId('found').replaceChildren(...(found.length || !value.trim() ? found : [nothing]));
};

byId('search').onkeydown = ({key, target: {value}}) => {
  const [first] = key === 'Enter' ? findBins(value) : [];
  if (first) showBin(first);
};
