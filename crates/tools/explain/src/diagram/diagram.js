// Draws only the rows in view, so a long trace costs no more than a short one.
"use strict";
const diagram = (() => {
  const [scroller, sheet, names, status, messages] =
    ["scroller", "sheet", "names", "status", "messages"].map((id) => document.getElementById(id));
  const trace = JSON.parse(document.getElementById("trace").textContent);
  const events = trace.rows.map(
    ([number, at, time, lane, kind, isMilestone, text, to, sentAs, lamport, hybrid, vector]) =>
      ({ number, at, time, lane, kind, isMilestone, text, to, sentAs, lamport, hybrid, vector }));
  const byNumber = new Map(events.map((event) => [event.number, event]));
  for (const event of events) {
    if (byNumber.has(event.sentAs)) byNumber.get(event.sentAs).receipt = event;
  }
  let selected = byNumber.get(trace.selected);
  let rows, sends, bands, laneWidth, height;
  // The row that the reader is at, how far below the top it stands, and the scrolling that gives.
  let place;

  const isPast = (event) => event.vector[event.lane] <= selected.vector[event.lane];
  const standing = (event) => (!selected ? "" : isPast(event) ? "past" : "apart");
  // A message's fields are left to the status line.
  const label = (event) => (event.isMilestone ? event.text : event.text.replace(/ \(.*\)/, ""));
  const x = (lane) => 8 + laneWidth * (lane + 0.5);

  function make(tag, attributes, ...children) {
    const isSvg = ["svg", "line", "circle", "path", "text", "marker"].includes(tag);
    const element = isSvg ? document.createElementNS(names.namespaceURI, tag) : document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.append(...children);
    return element;
  }

  // The first index at which `isReached` holds.
  function search(isReached) {
    let [low, high] = [0, rows.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (isReached(rows[middle])) high = middle; else low = middle + 1;
    }
    return low;
  }

  // A state changes at its lane's own event of that instant, or else between two rows.
  function yAt(at, lane) {
    const first = search((row) => row.at >= at);
    for (let index = first; rows[index]?.at === at; index++) {
      if (rows[index].lane === lane && rows[index].isMilestone) return rows[index].y;
    }
    if (first === rows.length) return height;
    if (first === 0 && at < rows[0].at) return at === 0 ? 0 : 10;
    return rows[first].top - rows[first].gap / 2;
  }

  function notePlace() {
    if (!rows?.length || place?.scrollTop === scroller.scrollTop) return;
    const offset = (row) => row.top - scroller.scrollTop;
    const isSelectedInView = rows.includes(selected) && offset(selected) >= 0 && offset(selected) < scroller.clientHeight;
    const row = isSelectedInView ? selected : rows[search((row) => offset(row) >= 0)] ?? rows.at(-1);
    place = { row, offset: offset(row) };
  }

  // A hidden row is stood in for by the one that is nearest in time.
  function scrollTo(row, offset) {
    const next = search((other) => other.number >= row.number);
    const [before, after] = [rows[next - 1] ?? rows[next], rows[next] ?? rows[next - 1]];
    if (!after) return;
    scroller.scrollTop = (row.at - before.at < after.at - row.at ? before : after).top - offset;
    place = { row, offset, scrollTop: scroller.scrollTop };
    draw();
  }

  // How many lines a text takes, with so many letters to a line.
  function wrapped(text, letters) {
    let [lines, used] = [1, -1];
    for (const { length } of text.split(" ")) {
      const fits = used < 0 || used + 1 + length <= letters;
      [lines, used] = fits ? [lines, used + 1 + length] : [lines + 1, length];
    }
    return lines;
  }

  function layOut() {
    notePlace();
    const isNarrow = matchMedia("(max-width: 36rem)").matches;
    laneWidth = Math.max(12, Math.min(40, (scroller.clientWidth * 0.4) / trace.lanes.length));
    rows = events.filter((event) => event.isMilestone || messages.checked);
    height = 24;
    // Measuring every row would be slow, so heights follow from the width of a wide letter.
    const size = parseFloat(getComputedStyle(sheet).fontSize);
    const timeWidth = (events.at(-1)?.time.length ?? 0) * size * 0.58;
    const room = Math.max(150, scroller.clientWidth - x(trace.lanes.length) - (isNarrow ? 8 : timeWidth + 20));
    const lines = (row) => wrapped(label(row), Math.floor(room / (size * 0.62))) + (isNarrow && row.isMilestone);
    sheet.style.setProperty("--time-width", `${timeWidth}px`);
    rows.forEach((row, index) => {
      row.gap = index > 0 && row.at - rows[index - 1].at >= trace.second / 2 ? 14 : 0;
      row.top = height + row.gap;
      row.height = Math.round(lines(row) * size * 1.2) + (row.isMilestone ? 7 : 2);
      row.y = row.top + row.height / 2;
      height = row.top + row.height;
    });
    height += 16;
    sends = rows.filter((row) => row.to !== null);
    bands = trace.bands.flatMap((all, lane) =>
      all.map(([state, from, until]) => ({ state, lane, top: yAt(from, lane), bottom: yAt(until, lane) })));
    const minWidth = `${x(trace.lanes.length) + 170}px`;
    Object.assign(sheet.style, { height: `${height}px`, minWidth });
    names.style.minWidth = minWidth;
    names.replaceChildren(...trace.lanes.map((name, lane) =>
      make("text", { class: "name", transform: `translate(${x(lane) + 1} 75) rotate(-58)` }, name)));
    if (place) scrollTo(place.row, place.offset);
    draw();
  }

  function drawRow(row) {
    const looks = [row.kind === "fault" && "fault", !row.isMilestone && "lesser", standing(row), row === selected && "selected"];
    const option = make("div", {
      id: `event-${row.number}`,
      class: `event ${looks.filter(Boolean).join(" ")}`,
      style: `top:${row.top}px;height:${row.height}px;padding:0 4px 0 ${x(trace.lanes.length)}px`,
      role: "option",
      "aria-selected": row === selected,
      "data-number": row.number,
    }, make("time", {}, row.time), make("span", {}, label(row)));
    return row.gap ? [make("div", { class: "gap", style: `top:${row.top - row.gap / 2}px` }), option] : [option];
  }

  function drawBand({ state, lane, top, bottom }, from, until) {
    const extent = `top:${Math.max(top, from)}px;height:${Math.max(3, Math.min(bottom, until) - Math.max(top, from))}px`;
    const width = Math.min(laneWidth - 4, state === "lost" ? 14 : 10);
    const band = make("div", { class: `band ${state}`, style: `${extent};left:${x(lane) - width / 2}px;width:${width}px` });
    return state === "damaged" ? [make("div", { class: "shade", style: `${extent};width:100%` }), band] : [band];
  }

  // A message that never arrives stops halfway, at a cross.
  function drawArrow(send) {
    const [x1, y1, { receipt }] = [x(send.lane), send.y, send];
    const look = `arrow ${standing(receipt ?? send)}`;
    if (!receipt) return make("path", { class: look, d: `M${x1} ${y1}l${(x(send.to) - x1) / 2} 4m-3-3l6 6m0-6l-6 6` });
    return make("path", { class: look, d: `M${x1} ${y1}L${x(receipt.lane)} ${receipt.y}`, "marker-end": "url(#head)" });
  }

  function draw() {
    const from = Math.max(0, scroller.scrollTop - 400);
    const until = Math.min(height, scroller.scrollTop + Math.max(scroller.clientHeight, innerHeight) + 400);
    const inView = rows.slice(search((row) => row.y >= from), search((row) => row.y > until));
    const head = make("marker",
      { id: "head", orient: "auto", refX: 6, refY: 2.5, markerWidth: 6, markerHeight: 5, markerUnits: "userSpaceOnUse" },
      make("path", { class: "head", d: "M0 0L6 2.5L0 5Z" }));
    const point = (row) => make("circle", { class: `point ${standing(row)}`, cx: x(row.lane), cy: row.y, r: row === selected ? 6 : 4 });
    sheet.replaceChildren(
      ...inView.flatMap(drawRow),
      ...trace.lanes.map((_, lane) => make("div",
        { class: "band", style: `top:${from}px;height:${until - from}px;left:${x(lane)}px;border-left:1px solid var(--rule)` })),
      ...bands.filter((band) => band.bottom >= from && band.top <= until).flatMap((band) => drawBand(band, from, until)),
      make("svg", { height: 1 }, head,
        ...sends.filter((send) => send.y <= until && (send.receipt ?? send).y >= from).map(drawArrow),
        ...inView.filter((row) => row.isMilestone || row === selected).map(point)));
  }

  function select(event) {
    selected = event;
    scroller.setAttribute("aria-activedescendant", event ? `event-${event.number}` : "");
    status.textContent = "Choose an event to see its stamps, and what it could have known.";
    if (event) {
      const earlier = events.filter((other) => other.isMilestone && other.number < event.number);
      const vector = trace.lanes.flatMap((name, lane) => (event.vector[lane] ? [`${name}:${event.vector[lane]}`] : []));
      status.textContent = `Event ${event.number}, ${event.time}: ${event.text}. ` +
        `It could know of ${earlier.filter(isPast).length} of the ${earlier.length} milestones before it.\n` +
        `Lamport ${event.lamport} · hybrid ${event.hybrid} · vector ${vector.join(" ")}`;
    }
    draw();
  }

  sheet.addEventListener("click", ({ target }) => {
    const event = byNumber.get(Number(target.closest(".event")?.dataset.number));
    select(event === selected ? undefined : event);
  });
  scroller.addEventListener("keydown", (press) => {
    const first = search((row) => row.top >= scroller.scrollTop);
    const index = rows.indexOf(selected);
    const step = (by) => (index < 0 ? first : index + by);
    const wanted = { ArrowDown: step(1), ArrowUp: step(-1), Home: 0, End: rows.length - 1 }[press.key];
    if (wanted === undefined || !rows[wanted]) return;
    press.preventDefault();
    const [row, room] = [rows[wanted], scroller.clientHeight - names.clientHeight];
    select(row);
    scrollTo(row, Math.min(Math.max(0, row.top - scroller.scrollTop), room - row.height));
  });
  addEventListener("keydown", ({ key }) => key === "Escape" && select(undefined));
  scroller.addEventListener("scroll", draw, { passive: true });
  messages.addEventListener("change", layOut);
  addEventListener("resize", layOut);

  function goTo(event, bringsIntoView = true) {
    if (!event) return;
    scrollTo(event, 40);
    if (!bringsIntoView) return;
    scroller.scrollIntoView({ block: "nearest" });
    scroller.focus({ preventScroll: true });
  }

  function goToEvent(number) {
    select(byNumber.get(number));
    goTo(selected);
  }

  const goToTime = (at, bringsIntoView) => goTo(rows[search((row) => row.at >= at)] ?? rows.at(-1), bringsIntoView);

  layOut();
  select(selected);
  if (selected) scrollTo(selected, scroller.clientHeight / 2);
  else if (trace.longestOutage) goToTime(trace.longestOutage[0], false);
  return { trace, make, goToTime, goToEvent };
})();
