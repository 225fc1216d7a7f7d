// Turns each native <audio> into a play button and a waveform that seeks. One plays at a time.

const KEY_STEPS = { ArrowLeft: -0.05, ArrowRight: 0.05, Home: -1, End: 1 };

// The page may have players of its own, and those count too.
document.addEventListener(
  "play",
  ({ target }) => document.querySelectorAll("audio").forEach((other) => other !== target && other.pause()),
  true,
);

class Player {
  constructor(root) {
    this.audio = root.querySelector("audio");
    this.button = root.querySelector(".ss-play");
    this.wave = root.querySelector(".ss-wave");
    this.note = root.querySelector(".ss-unplayable") ?? document.createElement("p");
    this.root = root;

    // The fragment that limits a moment without JavaScript would fight with the seeking here.
    if (this.audio.dataset.end) this.audio.src = this.audio.src.split("#")[0];
    this.audio.hidden = true;
    this.button.hidden = false;
    this.wave.tabIndex = 0;
    this.wave.setAttribute("role", "slider");
    this.wave.setAttribute("aria-label", this.wave.dataset.label);
    this.draw();

    this.button.addEventListener("click", () => this.toggle());
    this.button.addEventListener("keydown", (event) => this.step(event));
    this.wave.addEventListener("keydown", (event) => this.key(event));
    root.addEventListener("play-stretch", (event) => this.playStretch(() => event.detail));
    this.wave.addEventListener("click", (event) => {
      if (event.target.closest("[data-start]")) return;
      const box = this.wave.getBoundingClientRect();
      this.play((event.clientX - box.left) / box.width);
    });
    for (const name of ["play", "pause", "seeked", "timeupdate"]) {
      this.audio.addEventListener(name, () => this.draw());
    }
    this.audio.addEventListener("error", () => this.recover());
  }

  // A browser reports a failed download as a format that it lacks, so the file is asked for again.
  async recover() {
    this.audio.pause();
    this.draw();
    const { src, dataset } = this.audio;
    const isLocal = new URL(src).origin === location.origin;
    const options = isLocal ? { headers: { Range: "bytes=0-0" } } : { mode: "no-cors" };
    const response = await fetch(src, options).catch(() => null);
    response?.body?.cancel();
    const isFormat = response && (response.ok || !isLocal) && this.audio.error?.code !== MediaError.MEDIA_ERR_NETWORK;
    if (isFormat && dataset.fallback) {
      this.audio.src = dataset.fallback;
      delete dataset.fallback;
      this.play(0);
    } else {
      this.note.textContent = isFormat ? this.note.dataset.format : this.note.dataset.network;
      this.note.hidden = false;
    }
  }

  // What the waveform shows: a moment, or else the whole file.
  get span() {
    const { start, end } = this.audio.dataset;
    return end ? [Number(start), Number(end)] : [0, this.audio.duration];
  }

  get fraction() {
    const [start, end] = this.span;
    const fraction = (this.audio.currentTime - start) / (end - start);
    // A timeline that a link opened at some moment starts from there.
    const from = this.audio.played.length ? 0 : Number(this.root.dataset.from ?? 0);
    return fraction > 0 && fraction < 1 ? fraction : from;
  }

  toggle() {
    if (this.audio.paused) this.play(this.fraction);
    else this.audio.pause();
  }

  play(fraction) {
    this.playStretch(() => {
      const [start, end] = this.span;
      return [start + Math.max(fraction, 0) * (end - start), end];
    });
  }

  // Takes a function, because a file's length is known only once it has begun to load.
  playStretch(stretch) {
    this.note.hidden = true;
    if (this.audio.error) this.audio.load();
    const seek = () => ([this.audio.currentTime, this.stopAt] = stretch());
    if (this.audio.readyState) seek();
    else this.audio.addEventListener("loadedmetadata", seek, { once: true });
    // A file that cannot play raises the element's error event, which says so.
    this.audio.play().catch(() => {});
  }

  key(event) {
    if (event.key in KEY_STEPS) this.play(Math.min(this.fraction + KEY_STEPS[event.key], 1));
    else if (event.key === " " || event.key === "Enter") this.toggle();
    else return;
    event.preventDefault();
  }

  // Up and down audition one result after another, as in a sampler's file browser.
  step(event) {
    const next = players[players.indexOf(this) + { ArrowUp: -1, ArrowDown: 1 }[event.key]];
    if (!next) return;
    event.preventDefault();
    next.button.focus();
    next.play(0);
  }

  draw() {
    if (this.audio.currentTime >= this.stopAt) this.audio.pause();
    this.button.setAttribute("aria-pressed", !this.audio.paused);
    this.wave.setAttribute("aria-valuenow", Math.round(100 * this.fraction));
    this.wave.style.setProperty("--ss-played", `${100 * this.fraction}%`);
    cancelAnimationFrame(this.frame);
    if (!this.audio.paused) this.frame = requestAnimationFrame(() => this.draw());
  }
}

const players = [];

function addPlayers() {
  for (const audio of document.querySelectorAll(".ss-player > audio[src]")) {
    if (!players.some((player) => player.audio === audio)) players.push(new Player(audio.parentElement));
  }
}

document.addEventListener("ss-audio-added", addPlayers);
addPlayers();
