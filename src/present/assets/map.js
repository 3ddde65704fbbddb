// Draws the points at any zoom, in one facet or in several, and finds the one under the pointer.
const grey = {colour: '#d5d9de', shape: look.shapes[0]};

// What the map draws with. The pen for SVG files has the same methods.
class CanvasPen {
  constructor(canvas, width, height, density) {
    [canvas.width, canvas.height] = [width * density, height * density];
    [this.pen, this.density] = [canvas.getContext('2d'), density];
    this.paths = new Map(look.shapes.map(shape => [shape, new Path2D(shape)]));
    this.box(0, 0, width, height, '#fff');
  }

  upright(colour) {
    this.pen.setTransform(this.density, 0, 0, this.density, 0, 0);
    this.pen.fillStyle = colour;
    return this.pen;
  }

  box(x, y, width, height, colour) { this.upright(colour).fillRect(x, y, width, height); }

  mark(x, y, radius, {colour, shape}) {
    const {pen, density} = this;
    pen.setTransform(radius * density, 0, 0, radius * density, x * density, y * density);
    pen.fillStyle = colour;
    pen.fill(this.paths.get(shape));
  }

  text(x, y, text, align = 'start', bold = false) {
    const font = `${bold ? 'bold ' : ''}13px system-ui,sans-serif`;
    Object.assign(this.upright('#111'), {font, textAlign: align === 'middle' ? 'center' : align}).fillText(text, x, y + 4.5);
  }
}

class PointMap {
  constructor(canvas) {
    this.canvas = canvas;
    // Rows often come batch by batch, and in that order the last batch would hide the others.
    const scrambled = point => Math.imul(point + 1, 0x9e3779b1);
    this.order = Array.from(view.x.keys()).sort((one, other) => scrambled(one) - scrambled(other));
    this.split(null);
    this.lay(layouts[0]);
  }

  lay(layout) {
    this.layout = layout;
    this.extent = [layout.x, layout.y].map(values => values.reduce((most, value) => Math.max(most, value), 1));
    this.reset();
  }

  // Gives each of the largest groups of a colouring a facet; with null, all points share one.
  split(colouring) {
    const groups = (colouring?.groups ?? [{}]).map((group, code) => ({...group, code}));
    this.facets = [...groups].sort((one, other) => other.size - one.size).slice(0, mostFacets).sort((one, other) => one.code - other.code);
    const places = new Map(this.facets.map(({code}, place) => [code, place]));
    this.facetOf = Int8Array.from(view.x.keys(), point => colouring ? places.get(colouring.styleOf(point)) ?? -1 : 0);
    this.unsplit = groups.length > mostFacets ? `The largest ${mostFacets} of ${groups.length} groups. ` : '';
  }

  reset() {
    this.zoom = 1;
    this.centre = this.extent.map(length => length / 2);
  }

  // `picked` is the one group to show in colour, or -1 for all. So is the `selection`, if there is one.
  paint(colouring, picked = -1) {
    [this.colouring, this.picked] = [colouring, picked];
    const shows = (style, point) => (picked < 0 || style === picked) && (!this.selection || this.selection[point]);
    this.styles = Int32Array.from(view.x.keys(), colouring.styleOf).map((style, point) => shows(style, point) ? style : -1);
    this.numbers = colouring.numbered ? this.middlesOfGroups() : [];
    this.draw();
  }

  repaint() { this.paint(this.colouring, this.picked); }

  middlesOfGroups() {
    const members = this.colouring.groups.map(() => []);
    this.styles.forEach((group, point) => members[group]?.push(point));
    const median = (points, axis) => Int32Array.from(points, point => axis[point]).sort()[points.length >> 1];
    const {x, y} = this.layout, reach = Math.max(...this.extent) / 40;
    return members.map(points => {  // a group in two pieces has its middle between them, so that is drawn to a member
      const middle = [median(points, x), median(points, y)];
      const gap = point => Math.hypot(x[point] - middle[0], y[point] - middle[1]);
      const wouldHide = 2 * points.filter(point => gap(point) < reach / 2).length > points.length;
      if (wouldHide) return [middle[0] + 1.2 * reach, middle[1]];
      const nearest = points.reduce((best, point) => gap(point) < gap(best) ? point : best, points[0]);
      const part = Math.min(reach / gap(nearest), 1);
      return [x[nearest], y[nearest]].map((place, axis) => place + part * (middle[axis] - place));
    });
  }

  measure() {
    [this.width, this.height] = [this.canvas.clientWidth, this.canvas.clientHeight];
    const count = this.facets.length, margin = count > 1 ? 14 : 24;
    this.top = document.getElementById('zoom').offsetHeight + 10;
    this.columns = Math.ceil(Math.sqrt(count));
    this.cell = [this.width / this.columns, (this.height - this.top - 12) / Math.ceil(count / this.columns)];
    this.scale = this.zoom * Math.min(...this.cell.map((side, axis) => (side - 2 * margin) / this.extent[axis]));
  }

  corner(facet) { return [facet % this.columns * this.cell[0], this.top + Math.floor(facet / this.columns) * this.cell[1]]; }
  across(x, facet = 0) { return (facet % this.columns + 0.5) * this.cell[0] + this.scale * (x - this.centre[0]); }
  down(y, facet = 0) { return this.top + (Math.floor(facet / this.columns) + 0.5) * this.cell[1] - this.scale * (y - this.centre[1]); }

  // Where a point is drawn in a facet; null if it is out of view.
  placeOf(point, facet = this.facetOf[point]) {
    const x = this.scale * (this.layout.x[point] - this.centre[0]), y = this.scale * (this.layout.y[point] - this.centre[1]);
    if (facet < 0 || 2 * Math.abs(x) > this.cell[0] || 2 * Math.abs(y) > this.cell[1]) return null;
    return [this.across(this.layout.x[point], facet), this.down(this.layout.y[point], facet)];
  }

  move(right, down) {
    this.centre = [this.centre[0] - right / this.scale, this.centre[1] + down / this.scale];
  }

  // What is at (x, y) stays there.
  zoomBy(factor, x = this.cell[0] / 2, y = this.top + this.cell[1] / 2) {
    const [right, down] = [x % this.cell[0] - this.cell[0] / 2, (y - this.top) % this.cell[1] - this.cell[1] / 2];
    this.move(-right, -down);
    this.zoom = Math.min(Math.max(this.zoom * factor, 0.5), 200);
    this.measure();
    this.move(right, down);
  }

  // -1 if no point is within reach.
  pointAt(x, y) {
    let nearest = -1, least = 12 ** 2;
    for (let point = 0; point < pointCount; ++point) {
      const place = this.placeOf(point), distance = place ? (place[0] - x) ** 2 + (place[1] - y) ** 2 : Infinity;
      if (distance < least) [nearest, least] = [point, distance];
    }
    return nearest;
  }

  drawSoon() {
    this.frame ||= requestAnimationFrame(() => this.draw());
  }

  draw() {
    this.frame = 0;
    this.measure();
    const pen = new CanvasPen(this.canvas, this.width, this.height, devicePixelRatio);
    this.drawWith(pen);
    for (const [x, y] of this.outline ?? []) pen.box(x - 1, y - 1, 2, 2, '#111');
  }

  drawWith(pen) {
    const split = this.facets.length > 1, mostBehind = 2000;
    const radius = Math.min(Math.max(130 / Math.sqrt(pointCount) / Math.sqrt(this.columns), 1.1) * Math.sqrt(this.zoom), 6);
    const mark = (place, style) => place && pen.mark(place[0], place[1], radius, style);
    this.facets.forEach(({name}, facet) => {
      if (!split) return;
      for (const point of this.order.slice(0, mostBehind)) mark(this.placeOf(point, facet), {...grey, colour: '#eef0f3'});
      const [x, y] = this.corner(facet);
      pen.box(x, y, this.cell[0], 1, grey.colour);
      pen.text(x + 6, y + 10, shortened(name, this.cell[0] / 8), 'start', true);
    });
    for (const coloured of [false, true]) {
      for (const point of this.order) {
        if (this.styles[point] >= 0 === coloured) mark(this.placeOf(point), this.colouring.styles[this.styles[point]] ?? grey);
      }
    }
    if (!split) this.drawNumbers(pen);
    pen.text(8, this.height - 10, this.unsplit + (this.layout.caption ?? ''));
  }

  // A number that would cover that of a larger cluster waits for a closer zoom.
  drawNumbers(pen) {
    const taken = [];
    this.numbers.forEach((middle, group) => {
      const x = this.across(middle[0]), y = this.down(middle[1]), inside = x > 0 && y > 0 && x < this.width && y < this.height;
      if (!inside || taken.some(other => Math.abs(other[0] - x) < 18 && Math.abs(other[1] - y) < 18)) return;
      taken.push([x, y]);
      const {name} = this.colouring.groups[group];
      pen.mark(x, y, name.length > 2 ? 13 : 10.5, {...grey, colour: '#ffffffdd'});
      pen.text(x, y, name, 'middle', true);
    });
  }
}
