// Makes each search box a combobox, whose list suggests how to finish the last word.

const PAUSE_MS = 80;

function combobox(input, number) {
  const list = document.createElement("ul");
  Object.assign(list, { id: `ss-suggestions-${number}`, className: "ss-suggestions", hidden: true });
  list.setAttribute("role", "listbox");
  list.setAttribute("aria-label", input.dataset.suggestions);
  input.after(list);
  input.autocomplete = "off";
  const attributes = { role: "combobox", "aria-autocomplete": "list", "aria-controls": list.id };
  for (const [name, value] of Object.entries(attributes)) input.setAttribute(name, value);
  let [active, typed, timer, request] = [-1, "", null, null];

  function show(suggestions) {
    list.replaceChildren(
      ...suggestions.map((text, place) => {
        const option = document.createElement("li");
        Object.assign(option, { id: `${list.id}-${place}`, textContent: text });
        option.setAttribute("role", "option");
        return option;
      }),
    );
    list.hidden = !suggestions.length;
    input.setAttribute("aria-expanded", !list.hidden);
    highlight(-1);
  }

  function highlight(place) {
    active = place;
    [...list.children].forEach((option, n) => option.setAttribute("aria-selected", n === place));
    if (place < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", list.children[place].id);
  }

  function close() {
    clearTimeout(timer);
    request?.abort();
    show([]);
  }

  async function ask() {
    request = new AbortController();
    const url = `${input.dataset.suggest}?${new URLSearchParams({ query: typed })}`;
    try {
      show((await (await fetch(url, { signal: request.signal })).json()).suggestions);
    } catch {
      // The box works as well without suggestions.
    }
  }

  input.addEventListener("input", () => {
    typed = input.value;
    clearTimeout(timer);
    request?.abort();
    timer = setTimeout(ask, PAUSE_MS);
  });
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (list.hidden || event.isComposing || !(step || event.key === "Escape")) return;
    event.preventDefault();
    // One step past either end of the list leads back to what was typed.
    const places = list.children.length + 1;
    highlight(step ? ((active + 1 + step + places) % places) - 1 : -1);
    input.value = list.children[active]?.textContent ?? typed;
    if (!step) close();
  });
  // Pressing on the list must not take the focus, or the list would close before the click.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  list.addEventListener("click", ({ target }) => {
    if (target.role !== "option") return;
    input.value = target.textContent;
    input.form.requestSubmit();
  });
  input.addEventListener("blur", close);
  input.form.addEventListener("submit", close);
  show([]);
}

document.querySelectorAll("input[data-suggest]").forEach(combobox);
