// Names a point of a plot when it is tapped, or chosen from the list.
"use strict";
(() => {
  const figure = document.currentScript.parentElement;
  const [plot, list, ring, readout] = [".plot > svg", "select", ".picked", ".readout"].map((it) => figure.querySelector(it));
  const points = [...figure.querySelectorAll("[data-point]")].sort((a, b) => a.dataset.point - b.dataset.point);
  const FINGER = 14;

  function pick(index) {
    list.selectedIndex = index;
    ring.setAttribute("cx", points[index].getAttribute("x"));
    ring.setAttribute("cy", points[index].getAttribute("y"));
    readout.textContent = `${list.options[index].text}: ${list.options[index].dataset.figures}`;
  }

  // Further taps go through the points that lie under one finger.
  plot.parentElement.addEventListener("click", ({ clientX, clientY }) => {
    const { left, top } = plot.getBoundingClientRect();
    const distances = points.map(({ x, y }) => Math.hypot(left + x.baseVal.value - clientX, top + y.baseVal.value - clientY));
    const nearest = Math.min(...distances);
    const near = [...points.keys()].filter((index) => distances[index] <= Math.max(nearest, FINGER));
    near.sort((a, b) => distances[a] - distances[b]);
    pick(near[(near.indexOf(list.selectedIndex) + 1) % near.length]);
    if (near.length > 1) readout.textContent += `. ${near.length} points lie here; tap again for the next.`;
  });
  list.addEventListener("change", () => pick(list.selectedIndex));
  if (points.length) pick(0);
})();
