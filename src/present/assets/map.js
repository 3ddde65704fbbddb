// Draws the points on a canvas, at any zoom, and finds the one under the pointer.
class PointMap {
  constructor(canvas) {
    this.canvas = canvas;
    this.extent = [view.x, view.y].map(values => values.reduce((most, value) => Math.max(most, value), 1));
    // Rows often come batch by batch, and in that order the last batch would hide the others.
    const scrambled = point => Math.imul(point + 1, 0x9e3779b1);
    this.order = Array.from(view.x.keys()).sort((one, other) => scrambled(one) - scrambled(other));
    this.reset();
  }

  reset() {
    this.zoom = 1;
    this.centre = this.extent.map(length => length / 2);
  }

  // `picked` is the one group to show in colour, or -1 for all.
  paint(colouring, picked = -1) {
    this.colouring = colouring;
    this.styles = Int32Array.from(view.x.keys(), colouring.styleOf).map(style => picked < 0 || style === picked ? style : -1);
    this.numbers = colouring.numbered ? this.middlesOfGroups() : [];
    this.draw();
  }

  middlesOfGroups() {
    const members = this.colouring.groups.map(() => []);
    this.styles.forEach((group, point) => members[group]?.push(point));
    const median = (points, axis) => Int32Array.from(points, point => axis[point]).sort()[points.length >> 1];
    return members.map(points => [median(points, view.x), median(points, view.y)]);
  }

  measure() {
    const margin = 24;
    [this.width, this.height] = [this.canvas.clientWidth, this.canvas.clientHeight];
    this.scale = this.zoom * Math.min((this.width - 2 * margin) / this.extent[0], (this.height - 2 * margin) / this.extent[1]);
  }

  across(x) { return this.width / 2 + this.scale * (x - this.centre[0]); }
  down(y) { return this.height / 2 - this.scale * (y - this.centre[1]); }

  move(right, down) {
    this.centre = [this.centre[0] - right / this.scale, this.centre[1] + down / this.scale];
  }

  // What is at (x, y) stays there.
  zoomBy(factor, x = this.width / 2, y = this.height / 2) {
    this.move(this.width / 2 - x, this.height / 2 - y);
    this.zoom = Math.min(Math.max(this.zoom * factor, 0.5), 200);
    this.measure();
    this.move(x - this.width / 2, y - this.height / 2);
  }

  // -1 if no point is within reach.
  pointAt(x, y) {
    let nearest = -1, least = 12 ** 2;
    for (let point = 0; point < pointCount; ++point) {
      const distance = (this.across(view.x[point]) - x) ** 2 + (this.down(view.y[point]) - y) ** 2;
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
    const density = devicePixelRatio, pen = this.canvas.getContext('2d');
    [this.canvas.width, this.canvas.height] = [this.width * density, this.height * density];
    const radius = Math.min(Math.max(130 / Math.sqrt(pointCount), 1.1) * Math.sqrt(this.zoom), 6) * density;
    const styles = [{colour: '#d5d9de', shape: look.shapes[0]}, ...this.colouring.styles];
    const paths = new Map(look.shapes.map(shape => [shape, new Path2D(shape)]));
    for (const grey of [true, false]) {
      for (const point of this.order) {
        const x = this.across(view.x[point]), y = this.down(view.y[point]);
        if (this.styles[point] < 0 !== grey || x < -9 || y < -9 || x > this.width + 9 || y > this.height + 9) continue;
        const style = styles[this.styles[point] + 1];
        pen.setTransform(radius, 0, 0, radius, x * density, y * density);
        pen.fillStyle = style.colour;
        pen.fill(paths.get(style.shape));
      }
    }
    pen.setTransform(density, 0, 0, density, 0, 0);
    this.drawNumbers(pen);
  }

  // A number that would cover that of a larger cluster waits for a closer zoom.
  drawNumbers(pen) {
    Object.assign(pen, {font: 'bold 13px system-ui,sans-serif', textAlign: 'center', textBaseline: 'middle'});
    const taken = [];
    this.numbers.forEach((middle, group) => {
      const x = this.across(middle[0]), y = this.down(middle[1]);
      if (Number.isNaN(x) || taken.some(other => Math.abs(other[0] - x) < 18 && Math.abs(other[1] - y) < 18)) return;
      taken.push([x, y]);
      pen.fillStyle = '#fffd';
      pen.beginPath();
      pen.arc(x, y, 10.5, 0, 2 * Math.PI);
      pen.fill();
      pen.fillStyle = '#111';
      pen.fillText(group, x, y + 1);
    });
  }
}
