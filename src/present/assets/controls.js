// Ties the menu, the legend, the pointer and the page's links to the map. Users' names only ever become text nodes.
const byId = id => document.getElementById(id);
const canvas = byId('map'), menu = byId('colouring'), legend = byId('legend'), tip = byId('tip');
const map = new PointMap(canvas);

function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function symbolOf({colour, shape}) {
  const holder = make('template', {innerHTML: `<svg class=symbol viewBox="-1.5 -1.5 3 3"><path fill="${colour}" d="${shape}"/></svg>`});
  return holder.content;
}

function groupLegend(colouring) {
  let picked = -1;
  const buttons = colouring.groups.map(({name, detail, size}, group) => make('button', {
    onclick() {
      picked = picked === group ? -1 : group;
      buttons.forEach((button, other) => button.setAttribute('aria-pressed', other === picked));
      map.paint(colouring, picked);
    },
  }, symbolOf(colouring.styles[group]), make('span', {}, detail ? `${name}: ${detail}` : name),
     make('small', {}, size?.toLocaleString('en') ?? '')));
  return buttons;
}

const scaleLegend = colouring => [
  make('div', {className: 'ramp', style: `background:linear-gradient(90deg,${look.ramp})`}),
  make('div', {className: 'ends'}, ...colouring.ends.map(end => make('span', {}, end))),
  make('p', {}, colouring.grey || ''),
];

function colourBy(key) {
  const colouring = colourings.find(one => one.key === key).make();
  menu.value = key;
  legend.replaceChildren(...(colouring.groups ? groupLegend(colouring) : scaleLegend(colouring)));
  map.paint(colouring);
}

function fillMenu() {
  let parent = menu;
  for (const {key, heading, title} of colourings) {
    if (heading && parent.label !== heading) parent = menu.appendChild(make('optgroup', {label: heading}));
    parent.append(new Option(title, key));
  }
  menu.onchange = () => colourBy(menu.value);
}

function showTip(x, y) {
  const point = map.pointAt(x, y);
  tip.hidden = point < 0;
  if (point < 0) return;
  const lines = new Set([`cluster: ${view.clusters[point]}`, map.colouring.describe(point)]);
  tip.replaceChildren(...[view.names?.[point] ?? `row ${view.rows[point]}`, ...lines].map(line => make('div', {}, line)));
  const beside = (place, size, room) => Math.max(place + 14 + size > room ? place - 14 - size : place + 14, 0);
  tip.style.left = '0';
  tip.style.top = `${beside(y, tip.offsetHeight, map.height)}px`;
  tip.style.left = `${beside(x, tip.offsetWidth, map.width)}px`;
}

function followPointer() {
  const placeOf = event => {
    const box = canvas.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  };
  const changed = () => {
    tip.hidden = true;
    map.drawSoon();
  };
  let last = null;
  canvas.onpointerdown = event => {
    canvas.setPointerCapture(event.pointerId);
    showTip(...(last = placeOf(event)));
  };
  canvas.onpointerup = canvas.onpointercancel = () => { last = null; };
  canvas.onpointerleave = event => { tip.hidden ||= event.pointerType === 'mouse'; };
  canvas.onpointermove = event => {
    const place = placeOf(event);
    if (!last) return showTip(...place);
    map.move(place[0] - last[0], place[1] - last[1]);
    last = place;
    changed();
  };
  canvas.addEventListener('wheel', event => {
    if (event.deltaY > 0 && map.zoom <= 1) return;  // the whole map is in view, so let the page scroll
    event.preventDefault();
    map.zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? 0.06 : 0.003)), ...placeOf(event));
    if (map.zoom <= 1) map.reset();
    changed();
  }, {passive: false});
  byId('zoom-in').onclick = () => changed(map.zoomBy(1.6));
  byId('zoom-out').onclick = () => changed(map.zoomBy(1 / 1.6));
  byId('zoom-reset').onclick = () => changed(map.reset());
  addEventListener('resize', changed);
}

function linkToMap() {
  const keys = new Set(colourings.map(colouring => colouring.key));
  for (const node of document.querySelectorAll('[data-bin], [data-count]')) {
    const key = node.dataset.bin ? `bin-${node.dataset.bin}` : `count-${node.dataset.count}`;
    if (!keys.has(key)) continue;
    if (node.dataset.bin) node.classList.add('on-map');
    node.onclick = () => {
      colourBy(key);
      byId('explorer').scrollIntoView({block: 'center'});
    };
  }
  for (const node of document.querySelectorAll('[data-level]')) {
    node.onclick = () => {
      colourBy(view.levels.length > 1 ? `level-${node.dataset.level}` : 'cluster');
      legend.children[node.dataset.group].click();
      byId('explorer').scrollIntoView({block: 'center'});
    };
  }
}

fillMenu();
followPointer();
linkToMap();
colourBy('cluster');
