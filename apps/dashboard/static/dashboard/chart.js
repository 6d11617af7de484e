// A coin's chart: price, sentiment and volume in panes that share one cursor. Choosing a bucket loads its drivers.
import { load } from "./page.js";

const DAY = 86400;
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
const iso = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 16);

const root = document.querySelector("#chart");
if (root) start(JSON.parse(document.querySelector("#chart-data").textContent));

function start({ starts, step, close, mean, volume, kinds, bands }) {
  const [panes, readout] = [".panes", ".readout"].map((name) => root.querySelector(name));
  const boxes = [...root.querySelectorAll(".legend input")];
  const drivers = document.querySelector("#drivers");
  const last = starts.length - 1;
  // A forecast is for the day after the last close, which may lie past the last bucket.
  const across = [starts[0] - step / 2, Math.max(starts[last], ...bands.map(([at]) => at)) + step / 2];
  const asked = starts.findIndex((at) => iso(at) === new URLSearchParams(location.search).get("at"));
  const newest = mean.findLastIndex((value) => value !== null);
  let chosen = [asked, newest, last].find((at) => at >= 0);
  let pointed = chosen;
  let plots = [];

  /** Fill one bucket's width of a pane, whole or between two values. */
  function fill(plot, at, name, opacity, low, high) {
    const [left, right] = [-0.5, 0.5].map((side) => Math.round(plot.valToPos(at + side * step, "x", true)));
    const { top, height } = plot.bbox;
    const [from, to] = low === undefined ? [top, top + height] : [high, low].map((y) => plot.valToPos(y, "y", true));
    plot.ctx.save();
    Object.assign(plot.ctx, { fillStyle: colour(name), globalAlpha: opacity });
    plot.ctx.fillRect(left, from, Math.max(right - left, 1), to - from);
    plot.ctx.restore();
  }

  function shadeGaps(plot) {
    volume.forEach((count, at) => count === null && fill(plot, starts[at], "muted", 0.1));
  }

  function shadeForecasts(plot) {
    bands.forEach(([at, low, lower, upper, high], index) => {
      const opacity = index === bands.length - 1 ? 0.4 : 0.14;
      fill(plot, at, "accent", opacity, low, high);
      fill(plot, at, "accent", opacity, lower, upper);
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

  function pane({ label, height, series, range, ticks, shade, increments }, isLast) {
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
        { ...axis, size: isLast ? 26 : 0, space: 80, grid: { show: false }, values: (_, all, __, ___, every) => all.map((at) => (isLast ? tick(at, every) : "")) },
        { ...axis, side: 1, size: 58, space: height < 100 ? 18 : 28, ...(increments && { incrs: increments }), values: (_, all) => all.map(ticks) },
      ],
      series: [{}, ...series.map(({ values, ...rest }) => rest)],
      hooks: {
        drawClear: [(plot) => (shade(plot), fill(plot, starts[chosen], "ink", 0.13))],
        setCursor: [(plot) => describe(plot.cursor.idx ?? chosen)],
      },
    };
    const plot = new uPlot(options, [starts, ...series.map(({ values }) => values)], element);
    plot.over.addEventListener("click", (event) => {
      choose(plot.posToIdx(event.clientX - plot.over.getBoundingClientRect().left));
    });
    return plot;
  }

  function draw() {
    const shown = boxes.filter((box) => box.checked).map((box) => box.value);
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
      layout.push({
        label: "Documents",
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
    plots = layout.map((one, at) => pane(one, at === layout.length - 1));
  }

  function describe(at) {
    pointed = at;
    const time = step < DAY ? `${day(starts[at])}, ${hour(starts[at])}` : `${step > DAY ? "Week from " : ""}${day(starts[at])}`;
    const band = bands.find(([start]) => start === starts[at]);
    const facts = [
      ["", time],
      close[at] && ["Close", dollars(close[at])],
      band && ["Forecast", `${dollars(band[1])}–${dollars(band[4])}`],
      ["Sentiment", signed(mean[at])],
      ["Documents", volume[at] === null ? "no source" : whole(volume[at])],
    ].filter(Boolean);
    readout.replaceChildren(
      ...facts.map(([name, value]) => {
        const fact = Object.assign(document.createElement("span"), { textContent: `${name} ` });
        fact.append(Object.assign(document.createElement("b"), { textContent: value }));
        return fact;
      }),
    );
    for (const box of boxes) {
      const kind = kinds[box.value];
      box.nextElementSibling.value = kind.volume[at] ? `${signed(kind.mean[at])} · ${whole(kind.volume[at])}` : "–";
    }
    Object.assign(panes, { ariaValueNow: at, ariaValueText: facts.map((fact) => fact.join(" ").trim()).join(", ") });
  }

  function showDrivers() {
    describe(chosen);
    if (drivers) load(drivers, `${root.dataset.drivers}?from=${iso(starts[chosen])}&to=${iso(starts[chosen] + step)}`);
  }

  function choose(at) {
    chosen = at;
    const address = new URL(location);
    address.searchParams.set("at", iso(starts[at]));
    history.replaceState(null, "", address);
    plots.forEach((plot) => plot.redraw(false));
    showDrivers();
  }

  panes.addEventListener("keydown", (event) => {
    const move = { ArrowLeft: -1, ArrowRight: 1, PageDown: -7, PageUp: 7, Home: -last, End: last }[event.key];
    if (event.altKey || !(move || event.key === "Enter")) return;
    event.preventDefault();
    if (!move) return choose(pointed);
    const at = Math.min(Math.max(pointed + move, 0), last);
    plots.forEach((plot) => plot.setCursor({ left: plot.valToPos(starts[at], "x"), top: 1 }));
    describe(at);
  });
  for (const box of boxes) {
    box.style.setProperty("--kind", `var(--${box.value})`);
    box.addEventListener("change", draw);
  }
  Object.assign(panes, { ariaValueMin: 0, ariaValueMax: last });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  showDrivers();
  draw();
  new ResizeObserver(() => plots[0].width !== panes.clientWidth && requestAnimationFrame(draw)).observe(panes);
}
