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

// A bin joins the menu when it is first asked for.
function colourByBin(bin) {
  const key = `bin-${bin.bin}`;
  if (!colourings.some(one => one.key === key)) {
    colourings.push({key, make: () => byMarker(bin)});
    menu.append(new Option(withoutChecksum(bin.name), key));
  }
  colourBy(key);
}

function fillChoices() {
  const splitting = byId('splitting'), layout = byId('layout');
  splitting.append(...[{title: 'Nothing'}, ...splittings].map(({title}) => new Option(title)));
  splitting.onchange = () => {
    map.split(splittings[splitting.selectedIndex - 1]?.make());
    map.repaint();
  };
  layout.append(...layouts.map(({title}) => new Option(title)));
  layout.parentNode.hidden = layouts.length < 2;
  layout.onchange = () => {
    map.lay(layouts[layout.selectedIndex]);
    map.repaint();
  };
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
  const lines = new Set([`cluster: ${view.clusters[point]}`, map.colouring.describe(point), view.excerpts?.[point] ?? []].flat());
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
    last = placeOf(event);
    if (event.shiftKey || byId('lasso').ariaPressed === 'true') map.outline = [last];
    else showTip(...last);
  };
  canvas.onpointerup = canvas.onpointercancel = () => {
    const outline = map.outline;
    last = map.outline = null;
    if (outline) selectWithin(outline);
  };
  canvas.onpointerleave = event => { tip.hidden ||= event.pointerType === 'mouse'; };
  canvas.onpointermove = event => {
    const place = placeOf(event);
    if (!last) return showTip(...place);
    if (map.outline) map.outline.push(place);
    else map.move(place[0] - last[0], place[1] - last[1]);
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
  canvas.onkeydown = event => {
    const step = {ArrowLeft: [40, 0], ArrowRight: [-40, 0], ArrowUp: [0, 40], ArrowDown: [0, -40]}[event.key];
    const factor = {'+': 1.6, '=': 1.6, '-': 1 / 1.6}[event.key];
    if ((!step && !factor) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    changed(step ? map.move(...step) : map.zoomBy(factor));
  };
  byId('zoom-in').onclick = () => changed(map.zoomBy(1.6));
  byId('zoom-out').onclick = () => changed(map.zoomBy(1 / 1.6));
  byId('zoom-reset').onclick = () => changed(map.reset());
  addEventListener('resize', changed);
}

function linkToMap() {
  const link = (node, show) => {
    node.onclick = () => {
      show();
      byId('explorer').scrollIntoView({block: 'center'});
    };
  };
  const held = new Map(bins.map(bin => [`${bin.bin}`, bin]));
  for (const node of document.querySelectorAll('[data-bin]')) {
    if (!held.has(node.dataset.bin)) continue;
    Object.assign(node, {className: 'on-map', tabIndex: 0, role: 'button', onkeydown: event => void (event.key === 'Enter' && node.click())});
    link(node, () => colourByBin(held.get(node.dataset.bin)));
  }
  for (const node of document.querySelectorAll('[data-count]')) link(node, () => colourBy(`count-${node.dataset.count}`));
  for (const node of document.querySelectorAll('[data-level]')) {
    link(node, () => {
      colourBy(view.levels.length > 1 ? `level-${node.dataset.level}` : 'cluster');
      legend.children[node.dataset.group].click();
    });
  }
}

fillChoices();
fillMenu();
followPointer();
linkToMap();
colourBy('cluster');
