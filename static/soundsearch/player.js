// Turns each native <audio> into a play button and a waveform that seeks. One plays at a time.

const KEY_STEPS = { ArrowLeft: -0.05, ArrowRight: 0.05, Home: -1, End: 1 };
let sounding = null;

class Player {
  constructor(root) {
    this.audio = root.querySelector("audio");
    this.button = root.querySelector(".ss-play");
    this.wave = root.querySelector(".ss-wave");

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
    this.audio.addEventListener("error", () => {
      root.querySelector(".ss-unplayable").hidden = false;
      this.audio.pause();
    });
  }

  // What the waveform shows: a moment, or else the whole file.
  get span() {
    const { start, end } = this.audio.dataset;
    return end ? [Number(start), Number(end)] : [0, this.audio.duration];
  }

  get fraction() {
    const [start, end] = this.span;
    const fraction = (this.audio.currentTime - start) / (end - start);
    return fraction > 0 && fraction < 1 ? fraction : 0;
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
    if (sounding !== this) sounding?.audio.pause();
    sounding = this;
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
