// The connection link comes in the fragment, which a browser never sends to the server.
const link = document.querySelector("#link");
if (link && location.hash) {
  link.value = location.hash;
  link.closest("label").hidden = true;
}

for (const box of document.querySelectorAll(".chat textarea")) {
  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      box.form.requestSubmit();
    }
  });
}

// Messages and presence are kept fresh without touching what is being typed.
const live = [...document.querySelectorAll("[data-live]")];
const showLatest = (part) => { part.scrollTop = part.scrollHeight; };

async function refresh() {
  const response = await fetch(location.href);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of live) {
    const fresh = page.getElementById(part.id);
    if (fresh && fresh.innerHTML !== part.innerHTML) {
      part.replaceChildren(...fresh.childNodes);
      showLatest(part);
    }
  }
  setTimeout(refresh, 700);
}

live.forEach(showLatest);
if (live.length > 0) setTimeout(refresh, 200);
