// Draws the lanes over a window of time, which the buttons move.
"use strict";
(() => {
  const [overview, zoom, span] = ["overview", "zoom", "span"].map((id) => document.getElementById(id));
  const { trace, make, goToTime, goToEvent } = diagram;
  const UNITS = trace.inRounds ? [[1, ""]] : [[864e5, "d"], [36e5, "h"], [6e4, "m"], [1e3, "s"]];
  // Steps that divide the next larger unit.
  const CLOCK_STEPS = { 1e3: [1, 2, 5, 10, 15, 30, 60], 6e4: [1, 2, 5, 10, 15, 30, 60], 36e5: [1, 2, 3, 6, 12, 24] };
  // Bands that fall on the same one of so many columns are drawn once.
  const COLUMNS = 500;
  const [MOST_TICKS, NARROWEST] = [7, 2];
  let from, until;
  // What zooming closes in on, while it is in view.
  let target = trace.longestOutage;

  const tidy = (number) => Number(number.toFixed(3)).toLocaleString("en", { maximumFractionDigits: 3, useGrouping: trace.inRounds });

  // As in "235d 11h 34m 38.1s", which --from takes too. Within the first hour, seconds do.
  function parts(at) {
    let rest = at;
    const all = UNITS.slice(until < 36e5 ? -1 : 0).map(([unit, name], index, units) => {
      const count = index === units.length - 1 ? rest / unit : Math.floor(rest / unit);
      rest -= count * unit;
      return { unit, count, text: tidy(count) + name };
    });
    return all.slice(all.findIndex((part) => part.count > 0));
  }
  const instant = (at) => (trace.inRounds ? "round " : "") + parts(at).map((part) => part.text).join(" ");

  // A tick names its own unit and the one above it.
  function ticks() {
    const rough = (until - from) / MOST_TICKS;
    const unit = UNITS.slice(until < 36e5 ? -1 : 0).find(([length]) => length <= rough)?.[0] ?? UNITS.at(-1)[0];
    const power = unit * 10 ** Math.floor(Math.log10(rough / unit));
    const onTheClock = until < 36e5 || rough < unit ? undefined : CLOCK_STEPS[unit];
    const step = (onTheClock?.map((count) => count * unit) ?? [1, 2, 5, 10].map((factor) => factor * power)).find((step) => step >= rough);
    const first = Math.ceil(from / step);
    return Array.from({ length: Math.floor(until / step) - first + 1 }, (_, index) => {
      const at = (first + index) * step;
      return { at, text: parts(at).filter((part) => part.unit >= unit).slice(-2).map((part) => part.text).join(" ") || "0" };
    });
  }

  const share = (at) => Math.min(1, Math.max(0, (at - from) / (until - from)));
  const percent = (fraction) => `${(100 * fraction).toFixed(3)}%`;

  function drawLane(name, lane, grid) {
    const seen = new Set();
    const bands = trace.bands[lane].flatMap(([state, start, end]) => {
      const key = [state, ...[start, end].map((at) => Math.floor(share(at) * COLUMNS))].join();
      if (end < from || start > until || seen.has(key)) return [];
      seen.add(key);
      return make("div", {
        class: `band ${state}${(share(end) - share(start)) * COLUMNS < 0.1 ? " brief" : ""}`,
        style: `left:${percent(share(start))};width:${percent(share(end) - share(start))}`,
        title: `${state}, from ${instant(start)} to ${instant(end)}`,
        "data-stretch": `${start}-${end}`,
      });
    });
    if (!trace.bands[lane].length) return [];
    const lines = grid.map(({ at }) => make("line", { class: "grid", x1: percent(share(at)), x2: percent(share(at)), y1: 0, y2: "100%" }));
    return [make("div", { class: "label" }, name), make("div", { class: "track" }, make("svg", { height: 24 }, ...lines), ...bands), make("div", { class: "value" })];
  }

  function show(start, width) {
    const shown = Math.min(trace.length, Math.max(NARROWEST, width));
    from = Math.min(Math.max(0, start), trace.length - shown);
    until = from + shown;
    const grid = ticks();
    const labels = grid.map(({ at, text }, index) =>
      make("text", { class: index % 2 ? "minor" : "", x: percent(share(at)), y: 16, "text-anchor": "middle" }, text));
    const [outageStart, outageEnd] = trace.longestOutage ?? [];
    const middle = (share(outageStart) + share(outageEnd)) / 2;
    const pointer = outageEnd >= from && outageStart <= until
      ? [make("text", { class: "name", x: percent(middle), dx: middle > 0.5 ? 5 : -5, y: 16, "text-anchor": middle > 0.5 ? "end" : "start" },
        middle > 0.5 ? "longest outage ▾" : "▾ longest outage")] : [];
    const ruler = (marks) => make("div", { class: "ruler" }, make("svg", { height: 1 }, ...marks));
    overview.replaceChildren(ruler(pointer), make("div", { class: "value" }), ...trace.lanes.flatMap((name, lane) => drawLane(name, lane, grid)), ruler(labels));
    span.textContent = `From ${instant(from)} to ${instant(until)}.`;
  }

  function scale(factor) {
    const isInView = target && target[1] >= from && target[0] <= until;
    const centre = isInView ? (Math.max(target[0], from) + Math.min(target[1], until)) / 2 : (from + until) / 2;
    show(centre - ((until - from) * factor) / 2, (until - from) * factor);
  }

  function frame(stretch) {
    const [start, end] = (target = stretch);
    show(start - (end - start) / 2, (end - start) * 2);
  }

  function find([start], bringsIntoView) {
    if (start >= trace.drawn[0] - trace.second && start <= trace.drawn[1]) return goToTime(start, bringsIntoView);
    span.textContent += ` The diagram has no events for that time. To get them, run again with --from "${instant(start).replace(/round |,/g, "")}".`;
    span.scrollIntoView({ block: "nearest" });
  }

  const moves = {
    longest: () => (frame(trace.longestOutage), find(target, false)),
    in: () => scale(1 / 3),
    out: () => scale(3),
    earlier: () => show(from - (until - from) / 2, until - from),
    later: () => show(from + (until - from) / 2, until - from),
    whole: () => show(0, trace.length),
  };
  zoom.addEventListener("click", ({ target: button }) => moves[button.value]?.());
  overview.addEventListener("click", ({ target: band }) => {
    const stretch = band.dataset.stretch?.split("-").map(Number);
    if (!stretch) return;
    target = stretch;
    show(from, until - from);
    find([Math.max(stretch[0], from)]);
  });
  // The bars of other charts, and the rows of tables, lead here.
  document.addEventListener("click", (click) => {
    const [kind, ...numbers] = click.target.closest("a")?.getAttribute("href").split("-") ?? [];
    if (kind !== "#at" && kind !== "#event") return;
    click.preventDefault();
    if (kind === "#event") return goToEvent(Number(numbers[0]));
    frame(numbers.map(Number));
    find(target);
  });
  show(trace.window[0], trace.window[1] - trace.window[0]);
})();
