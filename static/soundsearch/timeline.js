// Plays a moment in place when it is clicked, and applies the threshold as it moves.

function setUp(timeline) {
  const threshold = timeline.querySelector("[type=range]");
  const player = timeline.querySelector(".ss-player");
  const track = timeline.querySelector(".ss-track");
  const duration = Number(timeline.dataset.duration);
  const showAt = (second) =>
    timeline.querySelector(".ss-wave").style.setProperty("--ss-played", `${(100 * second) / duration}%`);
  timeline.querySelector(".ss-apply").hidden = true;

  function applyThreshold() {
    timeline.querySelector("output").value = `${Math.round(100 * threshold.value)}%`;
    timeline.querySelector(".ss-inside [name=threshold]").value = threshold.value;
    for (const moment of timeline.querySelectorAll("[data-probability]")) {
      moment.toggleAttribute("hidden", Number(moment.dataset.probability) < threshold.valueAsNumber);
    }
    timeline.querySelector(".ss-empty").hidden = !!timeline.querySelector(".ss-all li:not([hidden])");
  }

  // On a host's own page the server does not read the URL's threshold, so it is set here.
  function followUrl() {
    threshold.value = new URL(location).searchParams.get("threshold") || threshold.defaultValue;
    applyThreshold();
  }

  threshold.addEventListener("input", applyThreshold);
  threshold.addEventListener("change", () => {
    const url = new URL(location);
    url.searchParams.set("threshold", threshold.value);
    history.replaceState(history.state, "", url);
  });
  addEventListener("pageshow", followUrl);
  followUrl();

  // A browser seeks only roughly in some formats, so a moment is played from its own file.
  const excerpt = Object.assign(document.createElement("audio"), { hidden: true, className: "ss-excerpt" });
  timeline.append(excerpt);
  let playing = null;
  const seekInstead = ({ dataset }) => {
    const detail = [Number(dataset.start), Number(dataset.end)];
    player.dispatchEvent(new CustomEvent("play-stretch", { detail }));
  };
  excerpt.addEventListener("timeupdate", () => showAt(Number(playing.dataset.start) + excerpt.currentTime));
  excerpt.addEventListener("error", () => seekInstead(playing));

  timeline.addEventListener("click", (event) => {
    const moment = event.target.closest("a[data-start]");
    if (!moment) return;
    event.preventDefault();
    if (!moment.hasAttribute("data-excerpt")) return seekInstead(moment);
    if (moment === playing && !excerpt.paused && event.detail < 2) return excerpt.pause();
    playing = moment;
    excerpt.src = moment.getAttribute("href");
    excerpt.play().catch(() => {});
  });

  if (timeline.dataset.at) {
    const second = Number(timeline.dataset.at);
    player.dataset.from = second / duration;
    showAt(second);
    track.scrollLeft = (second / duration) * track.scrollWidth - track.clientWidth / 2;
  }
}

document.querySelectorAll(".ss-timeline").forEach(setUp);
