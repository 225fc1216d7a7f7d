// A file dropped anywhere on the page, or chosen in the form, is sent at once. The server keeps
// none of its audio, so the browser keeps the last one for the play button.

const panel = document.querySelector(".ss-drop");
const input = panel.querySelector("input[type=file]");
const card = document.querySelector("[data-own-file]");
const hasFiles = (event) => event.dataTransfer.types.includes("Files");
const KEPT_MS = 30 * 60 * 1000;

// Resolves to nothing where the browser allows no storage.
function stored(act) {
  return new Promise((resolve) => {
    const opening = indexedDB.open("soundsearch");
    opening.onerror = () => resolve();
    opening.onupgradeneeded = () => opening.result.createObjectStore("files");
    opening.onsuccess = () => {
      const transaction = opening.result.transaction("files", "readwrite");
      const request = act(transaction.objectStore("files"));
      transaction.oncomplete = transaction.onabort = () => resolve(request.result);
    };
  }).catch(() => {});
}

async function send() {
  const [file] = input.files;
  if (file?.size <= Number(panel.dataset.megabytes) * 1e6) {
    await stored((files) => files.put({ file, time: Date.now() }, "last"));
  }
  input.form.requestSubmit();
}

input.addEventListener("change", send);
document.addEventListener("dragover", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  panel.open = true;
});
document.addEventListener("drop", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  input.files = event.dataTransfer.files;
  send();
});

const last = await stored((files) => files.get("last"));
if (last && Date.now() - last.time > KEPT_MS) {
  stored((files) => files.delete("last"));
} else if (last && last.file.name === card?.dataset.ownFile) {
  card.querySelector("audio").src = URL.createObjectURL(last.file);
  document.dispatchEvent(new Event("ss-audio-added"));
}
