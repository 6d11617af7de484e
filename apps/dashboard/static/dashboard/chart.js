// A chart of price, sentiment and volume in panes that share one cursor, with stories marked above them.
// On a coin's page, choosing a bucket makes it the page's period.
import { load, refresh } from "./page.js";

const DAY = 86400;
const MARKER_WIDTH = 22;
const style = getComputedStyle(document.documentElement);
const colour = (name) => style.getPropertyValue(`--${name}`).trim();
const numbers = (options) => new Intl.NumberFormat("en-US", options).format;
const dates = (options) => {
  const format = new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...options }).format;
  return (seconds) => format(seconds * 1000);
};
const twoPlaces = numbers({ minimumFractionDigits: 2, maximumFractionDigits: 2, signDisplay: "exceptZero" });
const signed = (value) => (value === null ? "–" : twoPlaces(value).replace("-", "−"));
const dollars = numbers({ style: "currency", currency: "USD", maximumSignificantDigits: 5 });
const compact = numbers({ notation: "compact", maximumSignificantDigits: 4 });
const whole = numbers();
const day = dates({ day: "numeric", month: "short", year: "numeric" });
const hour = dates({ hour: "2-digit", minute: "2-digit" });
const shortDay = dates({ day: "numeric", month: "short" });
const month = dates({ month: "short", year: "numeric" });

const root = document.querySelector("#chart");
if (root) start(JSON.parse(document.querySelector("#chart-data").textContent));

function start({ starts, step, close, mean, volume, kinds, counted, periods, bands }) {
  const [panes, readout, markerTitle] = [".panes", ".readout", ".marker-title"].map((name) => root.querySelector(name));
  const boxes = [...root.querySelectorAll(".legend input")];
  const bucketOf = (time) => Math.floor((time - starts[0]) / step);
  const markers = [...root.querySelectorAll(".marker")].map((link) => ({ link, at: bucketOf(link.dataset.time) }));
  const drivers = document.querySelector("#drivers");
  const last = starts.length - 1;
  // A bucket is drawn centred on its start.
  const across = [starts[0] - step / 2, starts[last] + step / 2];
  let chosen = periods.length ? [Number(root.dataset.start), Number(root.dataset.end)] : null;
  const within = (at) => Math.min(Math.max(at, 0), last);
  const resting = () => (chosen ? within(bucketOf(chosen[1] - 1)) : markers[0].at);
  // A bucket's figures beside those of a period that is not that bucket would look like a contradiction.
  const rest = () => (!chosen || (chosen[0] === starts[resting()] && chosen[1] - chosen[0] === step) ? describe(resting()) : invite());
  let pointed = resting();
  let plots = [];

  /** Paint a pane from one time to another, whole or between two values. */
  function paint(plot, from, to, styles, low, high) {
    const [left, right] = [from, to].map((time) => Math.round(plot.valToPos(time - step / 2, "x", true)));
    const { top, height } = plot.bbox;
    const [upper, lower] = low === undefined ? [top, top + height] : [high, low].map((y) => plot.valToPos(y, "y", true));
    plot.ctx.save();
    Object.assign(plot.ctx, styles);
    plot.ctx.fillRect(left, upper, Math.max(right - left, 1), lower - upper);
    if (styles.strokeStyle) plot.ctx.strokeRect(left, upper, Math.max(right - left, 1), lower - upper);
    plot.ctx.restore();
  }

  function shadeGaps(plot) {
    const size = Math.round(6 * devicePixelRatio);
    const tile = Object.assign(document.createElement("canvas"), { width: size, height: size }).getContext("2d");
    tile.strokeStyle = colour("muted");
    tile.stroke(new Path2D(`M0 ${size}L${size} 0`));
    const hatching = { fillStyle: plot.ctx.createPattern(tile.canvas, "repeat"), globalAlpha: 0.45 };
    volume.forEach((count, at) => count === null && paint(plot, starts[at], starts[at] + step, hatching));
  }

  function shadeChosen(plot) {
    if (!chosen) return;
    const [from, to] = [Math.max(chosen[0], starts[0]), Math.min(chosen[1], starts[last] + step)];
    paint(plot, from, to, { fillStyle: `${colour("chosen")}30`, strokeStyle: colour("chosen"), lineWidth: devicePixelRatio });
  }

  /** The links come widest story first, and one that would cover another is left out. */
  function placeMarkers(plot) {
    const taken = [];
    for (const { link, at } of markers) {
      const left = plot.bbox.left / devicePixelRatio + plot.valToPos(starts[at], "x");
      link.hidden = taken.some((other) => Math.abs(other - left) < MARKER_WIDTH);
      link.style.left = `${left}px`;
      if (link.hidden) continue;
      taken.push(left);
      const middle = starts[at] + step / 2;
      paint(plot, middle, middle, { fillStyle: colour("muted"), globalAlpha: 0.35 });
    }
  }

  function shadeForecasts(plot) {
    bands.forEach(([at, low, lower, upper, high]) => {
      const styles = { fillStyle: colour("accent"), globalAlpha: at === starts[last] ? 0.35 : 0.14 };
      paint(plot, at, at + step, styles, low, high);
      paint(plot, at, at + step, styles, lower, upper);
    });
  }

  function line(values, name, width) {
    // A value with no neighbour makes no line, so it gets a dot.
    const alone = values.flatMap((value, at) => (value !== null && (values[at - 1] ?? values[at + 1]) == null ? [at] : []));
    const points = { show: false, filter: alone.length ? alone : null, size: 2 + width, width: 0, fill: colour(name) };
    return { values, stroke: colour(name), width, points };
  }

  function stackedBars(shown) {
    let top = starts.map(() => 0);
    const paths = uPlot.paths.bars({ size: [0.8, 40] });
    const bars = shown.map((kind) => {
      top = top.map((below, at) => below + kinds[kind].volume[at]);
      return { values: top, fill: colour(kind), width: 0, paths, points: { show: false } };
    });
    return bars.reverse();
  }

  function pane({ label, height, series, range, ticks, shade, increments }, isFirst, isLast) {
    const element = Object.assign(document.createElement("div"), { className: "pane" });
    element.dataset.label = label;
    panes.append(element);
    const axis = { stroke: colour("muted"), font: "11px system-ui", ticks: { show: false }, grid: { stroke: colour("line"), width: 1 } };
    const tick = (at, every) => (every >= 28 * DAY ? month(at) : at % DAY ? hour(at) : shortDay(at));
    const options = {
      width: panes.clientWidth,
      height: Math.round(height * (panes.clientWidth < 500 ? 0.8 : 1)) + (isLast ? 26 : 0),
      padding: [20, 0, isLast ? 0 : 8, 16],
      tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { x: false }, sync: { key: "coin" } },
      scales: { x: { range: () => across }, y: { range: (_, low, high) => range(low, high) } },
      axes: [
        // Hiding the time axis would make uPlot skip the axis after it too, so it is left blank.
        { ...axis, size: isLast ? 26 : 0, space: 64, grid: { show: false }, values: (_, all, __, ___, every) => all.map((at) => (isLast ? tick(at, every) : "")) },
        { ...axis, side: 1, size: 58, space: height < 100 ? 18 : 28, ...(increments && { incrs: increments }), values: (_, all) => all.map(ticks) },
      ],
      series: [{}, ...series.map(({ values, ...rest }) => rest)],
      hooks: {
        drawClear: [shade, shadeChosen, ...(isFirst ? [placeMarkers] : [])],
        setCursor: [(plot) => (plot.cursor.idx == null ? rest() : describe(plot.cursor.idx))],
      },
    };
    const plot = new uPlot(options, [starts, ...series.map(({ values }) => values)], element);
    plot.over.addEventListener("click", (event) => {
      choose(plot.posToIdx(event.clientX - plot.over.getBoundingClientRect().left));
    });
    return plot;
  }

  function draw() {
    const shown = Object.keys(kinds).filter((kind) => boxes.every((box) => box.value !== kind || box.checked));
    const layout = [];
    if (close.some(Boolean)) {
      const prices = [...close, ...bands.flatMap((band) => band.slice(1))].filter(Boolean);
      const [low, high] = [Math.min(...prices), Math.max(...prices)];
      const margin = (high - low || high) * 0.04;
      const range = () => [Math.max(low - margin, 0), high + margin];
      layout.push({ label: "Price, USD", height: 190, series: [line(close, "ink", 1.6)], range, ticks: compact, shade: shadeForecasts });
    }
    if (boxes.length) {
      // The mean of a few documents swings so widely that it would flatten the other lines.
      const whereBusy = ({ mean, volume }) => mean.map((value, at) => (volume[at] >= 5 ? value : null));
      const faint = (kind) => ({ ...line(whereBusy(kinds[kind]), kind, 1), alpha: 0.55 });
      const overall = { ...line(mean, "accent", 2), fill: `${colour("accent")}1c` };
      layout.push({
        label: "Sentiment",
        height: layout.length ? 150 : 240,
        series: [...(boxes.length > 1 ? shown.map(faint) : []), overall],
        range: (low, high) => [Math.min(low ?? 0, -0.1) - 0.03, Math.max(high ?? 0, 0.1) + 0.03],
        ticks: signed,
        shade: shadeGaps,
      });
    }
    if (Object.keys(kinds).length) {
      layout.push({
        label: counted,
        height: 90,
        series: shown.length ? stackedBars(shown) : [line(volume, "muted", 1)],
        range: (_, high) => [0, high || 1],
        ticks: compact,
        increments: [0, 1, 2, 3, 4, 5, 6, 7].flatMap((power) => [1, 2, 5].map((digit) => digit * 10 ** power)),
        shade: shadeGaps,
      });
    }
    plots.forEach((plot) => plot.destroy());
    panes.replaceChildren();
    plots = layout.map((one, at) => pane(one, at === 0, at === layout.length - 1));
  }

  function invite() {
    pointed = resting();
    readout.textContent = "Point at the chart for its figures.";
    markerTitle?.replaceChildren();
    for (const box of boxes) box.nextElementSibling.value = "";
    Object.assign(panes, { ariaValueNow: pointed, ariaValueText: "The chosen period" });
  }

  function describe(at) {
    pointed = at;
    const time = step < DAY ? `${day(starts[at])}, ${hour(starts[at])}` : `${step > DAY ? "Week from " : ""}${day(starts[at])}`;
    const band = bands.find(([start]) => start === starts[at]);
    const facts = [
      ["", time],
      close[at] && [(starts[at] + step) * 1000 > Date.now() ? "Price" : "Close", dollars(close[at])],
      band && ["Forecast", `${dollars(band[1])}–${dollars(band[4])}`],
      mean.length && ["Sentiment", signed(mean[at])],
      [counted, volume[at] === null ? root.querySelector(".key.gap").textContent.toLowerCase() : whole(volume[at])],
    ].filter(Boolean);
    readout.replaceChildren(
      ...facts.map(([name, value]) => {
        const fact = Object.assign(document.createElement("span"), { textContent: `${name} ` });
        fact.append(Object.assign(document.createElement("b"), { textContent: value }));
        return fact;
      }),
    );
    if (markerTitle) markerTitle.textContent = markers.find((marker) => marker.at === at)?.link.title ?? "";
    for (const box of boxes) {
      const kind = kinds[box.value];
      box.nextElementSibling.value = kind.volume[at] ? `${signed(kind.mean[at])} · ${whole(kind.volume[at])}` : "–";
    }
    Object.assign(panes, { ariaValueNow: at, ariaValueText: facts.map((fact) => fact.join(" ").trim()).join(", ") });
  }

  function choose(at) {
    if (!chosen) return;
    chosen = [starts[at], starts[at] + step];
    const withPeriod = (url) => {
      const address = new URL(url, location);
      address.searchParams.set("period", periods[at]);
      return address;
    };
    const address = withPeriod(location);
    // The default range depends on the period, and this chart is to stay as it is.
    address.searchParams.set("range", document.querySelector("#range [aria-current]").textContent);
    history.replaceState(null, "", address);
    for (const { link } of markers) link.href = withPeriod(link.href);
    plots.forEach((plot) => plot.redraw(false));
    describe(at);
    if (drivers) load(drivers, withPeriod(drivers.dataset.load));
    // Figures of the old period must not stand beside the new one.
    refresh().catch((error) => error.name === "AbortError" || location.reload());
  }

  panes.addEventListener("keydown", (event) => {
    const move = { ArrowLeft: -1, ArrowRight: 1, PageDown: -7, PageUp: 7, Home: -last, End: last }[event.key];
    if (event.altKey || !(move || event.key === "Enter")) return;
    event.preventDefault();
    if (!move) return choose(pointed);
    const at = within(pointed + move);
    plots.forEach((plot) => plot.setCursor({ left: plot.valToPos(starts[at], "x"), top: 1 }));
    describe(at);
  });
  for (const box of boxes) {
    box.style.setProperty("--kind", `var(--${box.value})`);
    box.addEventListener("change", draw);
  }
  for (const { link, at } of markers) {
    for (const type of ["pointerenter", "focus"]) link.addEventListener(type, () => describe(at));
  }
  Object.assign(panes, { ariaValueMin: 0, ariaValueMax: last });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  draw();
  rest();
  new ResizeObserver(() => plots[0].width !== panes.clientWidth && requestAnimationFrame(draw)).observe(panes);
}
