// Saves the present view, and what the user has typed or picked, as files.
function download(name, blob) {
  const link = make('a', {download: name, href: URL.createObjectURL(blob)});
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

// A text that a spreadsheet would run as a formula gets an apostrophe, which aitch takes off again.
function saveTable(name, lines) {
  const cell = value => typeof value === 'number' ? value : `"${value.replace(/^(?=\s*[=+\-@])/, "'").replaceAll('"', '""')}"`;
  download(name, new Blob(['\ufeff', ...lines.map(line => `${line.map(cell)}\n`)], {type: 'text/csv'}));
}

class SvgPen {
  constructor(width, height) {
    this.root = document.createElementNS('http://www.w3.org/2000/svg', 'svg');
    Object.entries({width, height, viewBox: `0 0 ${width} ${height}`, 'font-family': 'sans-serif', 'font-size': 13})
      .forEach(([name, value]) => this.root.setAttribute(name, value));
    this.box(0, 0, width, height, '#fff');
  }

  add(tag, attributes) {
    const node = this.root.appendChild(document.createElementNS(this.root.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return node;
  }

  box(x, y, width, height, fill) { this.add('rect', {x, y, width, height, fill}); }

  // Drawing programs know no colours of eight digits.
  mark(x, y, radius, {colour, shape}) {
    const faint = /^#\w{8}$/.test(colour), transform = `translate(${x.toFixed(1)} ${y.toFixed(1)})scale(${radius.toFixed(2)})`;
    this.add('path', {d: shape, transform, ...(faint ? {fill: colour.slice(0, 7), opacity: 0.85} : {fill: colour})});
  }

  text(x, y, text, align = 'start', bold = false) {
    const node = this.add('text', {x, y: y + 4.5, 'text-anchor': align, 'font-weight': bold ? 'bold' : 'normal'});
    node.textContent = text.replace(/[\0-\x1f\ufffe\uffff]/g, ' ');  // XML forbids these
  }
}

// The map with its legend beside it, drawn by the pen that makePen(width, height) gives.
function picture(makePen) {
  const {title, groups, styles, ends} = map.colouring, line = 18, column = 250, mostColumns = 3;
  const lines = Math.floor((map.height - 40) / line), listed = (groups ?? []).slice(0, mostColumns * lines);
  const pen = makePen(map.width + column * Math.max(Math.ceil(listed.length / lines), 1), map.height), left = map.width + 10;
  map.drawWith(pen);
  pen.text(left, 16, shortened(title, 32), 'start', true);
  listed.forEach(({name, detail}, group) => {
    const x = left + column * Math.floor(group / lines), y = 40 + line * (group % lines);
    pen.mark(x + 6, y, 5, styles[group]);
    pen.text(x + 18, y, shortened(detail ? `${name}: ${detail}` : name, 30));
  });
  if (groups) return pen;
  styles.forEach(({colour}, step) => pen.box(left + 7 * step, 34, 7.5, 14, colour));
  pen.text(left, 60, ends[0]);
  pen.text(left + 7 * styles.length, 60, ends[1], 'end');
  pen.text(left, 84, map.colouring.grey || '');
  return pen;
}

byId('save-svg').onclick = () => {
  const text = new XMLSerializer().serializeToString(picture((width, height) => new SvgPen(width, height)).root);
  download('view.svg', new Blob([text], {type: 'image/svg+xml'}));
};

byId('save-png').onclick = () => {
  const sheet = make('canvas'), density = 3;
  picture((width, height) => new CanvasPen(sheet, width, height, density));
  sheet.toBlob(blob => download('view.png', blob));
};

for (const field of document.querySelectorAll('[data-cluster]')) {
  field.value = clusterNames[field.dataset.cluster];
  field.onchange = () => {
    clusterNames[field.dataset.cluster] = field.value.trim();
    if (menu.value === 'cluster') colourBy('cluster');
  };
}

byId('save-names').onclick = () => saveTable('names.csv', [['cluster', 'name'], ...clusterNames.entries()]);
