// Plays a moment in place when it is clicked, and applies the threshold as it moves.

for (const timeline of document.querySelectorAll(".ss-timeline")) {
  const threshold = timeline.querySelector("[name=threshold]");
  timeline.querySelector(".ss-apply").hidden = true;

  threshold.addEventListener("input", () => {
    timeline.querySelector("output").value = `${Math.round(100 * threshold.value)}%`;
    for (const moment of timeline.querySelectorAll("[data-probability]")) {
      moment.toggleAttribute("hidden", Number(moment.dataset.probability) < threshold.valueAsNumber);
    }
    timeline.querySelector(".ss-empty").hidden = !!timeline.querySelector("li:not([hidden])");
  });

  timeline.addEventListener("click", (event) => {
    const moment = event.target.closest("a[data-start]");
    if (!moment) return;
    event.preventDefault();
    const detail = [Number(moment.dataset.start), Number(moment.dataset.end)];
    timeline.querySelector(".ss-player").dispatchEvent(new CustomEvent("play-stretch", { detail }));
  });
}
